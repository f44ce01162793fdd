package dev.millrace.storage;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** CRC32C, which every format here uses. */
final class Checksums {
    private Checksums() {}

    static int of(ByteBuffer bytes, int index, int length) {
        var crc = new CRC32C();
        crc.update(bytes.slice(index, length));
        return (int) crc.getValue();
    }
}
