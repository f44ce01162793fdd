package dev.millrace.raft;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The checksum of this package's files. */
final class Checksums {
    private Checksums() {}

    /** The CRC32C of what remains in the buffer, which it uses up. */
    static int of(ByteBuffer bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
