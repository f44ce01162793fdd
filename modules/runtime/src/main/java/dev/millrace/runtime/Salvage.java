package dev.millrace.runtime;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * What could be read of a range of a file. A bad sector costs only its own block, which reads as zeros, as does all
 * that lies past the end of the file: so it is for bytes that a checksum will judge.
 *
 * @param wasReadable whether the disk reported no error
 */
public record Salvage(ByteBuffer bytes, boolean wasReadable) {
    /** Blocks. The file is not one opened for direct I/O, and the position is the start of a block. */
    public static Salvage read(DiskFile file, long position, int length) {
        ByteBuffer bytes = ByteBuffer.allocate(length);
        if (tryRead(file, bytes.duplicate(), position)) {
            return new Salvage(bytes, true);
        }
        boolean readable = true;
        for (int index = 0; index < length; index += Disk.BLOCK_BYTES) {
            readable &= tryRead(file, bytes.slice(index, Math.min(Disk.BLOCK_BYTES, length - index)), position + index);
        }
        return new Salvage(bytes, readable);
    }

    /** Whether the file holds exactly these bytes there. */
    public boolean matches(ByteBuffer expected) {
        return wasReadable && bytes.equals(expected);
    }

    private static boolean tryRead(DiskFile file, ByteBuffer into, long position) {
        try {
            file.read(into, position);
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
