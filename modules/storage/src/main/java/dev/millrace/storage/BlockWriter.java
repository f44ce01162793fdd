package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Adds bytes to a file by direct I/O, through an aligned buffer that it has to itself until {@link #finish}. */
final class BlockWriter {
    private static final byte[] ZEROS = new byte[Disk.BLOCK_BYTES];

    private final DiskFile file;
    private final ByteBuffer buffer;
    private long position;

    /** {@code lastBlock} is what the file holds between its last whole block and its length. */
    BlockWriter(DiskFile file, ByteBuffer buffer, long lengthBytes, byte[] lastBlock) {
        this.file = file;
        this.buffer = buffer.clear().put(lastBlock);
        this.position = Sizes.blockFloor(lengthBytes);
    }

    /** Of the buffer's first bytes, those past its whole blocks. */
    static byte[] lastBlockOf(ByteBuffer buffer, int used) {
        var bytes = new byte[used % Disk.BLOCK_BYTES];
        buffer.get(used - bytes.length, bytes);
        return bytes;
    }

    void add(ByteBuffer source, int index, int length) throws IOException {
        for (int copied = 0; copied < length; ) {
            int piece = Math.min(length - copied, buffer.remaining());
            buffer.put(buffer.position(), source, index + copied, piece);
            buffer.position(buffer.position() + piece);
            copied += piece;
            if (!buffer.hasRemaining()) {
                file.write(buffer.flip(), position);
                position += buffer.clear().capacity();
            }
        }
    }

    /** Writes the rest, padded with zeros, and returns the used part of the last block. It does not sync. */
    byte[] finish() throws IOException {
        int used = buffer.position();
        byte[] lastBlock = lastBlockOf(buffer, used);
        if (used > 0) {
            file.write(buffer.put(ZEROS, 0, Sizes.wholeBlocks(used) - used).flip(), position);
        }
        return lastBlock;
    }
}
