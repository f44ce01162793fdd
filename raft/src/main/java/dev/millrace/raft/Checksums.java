package dev.millrace.raft;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/** The checksum of this package's files. */
final class Checksums {
    private Checksums() {}

    /** The CRC32C of what remains in the buffers, which it uses up. */
    static int of(ByteBuffer... parts) {
        CRC32C crc = new CRC32C();
        for (ByteBuffer part : parts) {
            crc.update(part);
        }
        return (int) crc.getValue();
    }
}
