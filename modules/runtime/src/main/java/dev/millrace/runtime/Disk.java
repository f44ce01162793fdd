package dev.millrace.runtime;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A file system. Every call blocks: use it on a {@link Worker}, or while the node starts. A file's contents are durable
 * after {@link DiskFile#sync}; its name (created, renamed or deleted) after {@link #syncFolder} on its parent.
 */
public interface Disk {
    /** What direct I/O aligns positions, lengths and buffer addresses to. */
    int BLOCK_BYTES = 4096;

    /** How a file is opened. All but {@code READ} create it if it is missing. */
    enum Mode {
        READ,
        WRITE,
        /** Past the page cache, where the file system can. Reads and writes are whole blocks of {@link #allocate}. */
        DIRECT,
        /** As {@code DIRECT}, and each write is durable when it returns. */
        DIRECT_SYNCED
    }

    DiskFile open(Path file, Mode mode) throws IOException;

    boolean exists(Path path) throws IOException;

    /** The names in a folder, sorted. */
    List<String> list(Path folder) throws IOException;

    /** Creates the folder, whose parent exists, unless it is there. */
    void createFolder(Path folder) throws IOException;

    /** Atomic; replaces a file at the target. */
    void rename(Path from, Path to) throws IOException;

    /**
     * Deletes a file or an empty folder, if it is there. While the volume has room to spare, a large file may give its own
     * back gradually, and so shrink under whoever still has it open.
     */
    void delete(Path path) throws IOException;

    void syncFolder(Path folder) throws IOException;

    long usableBytes(Path folder) throws IOException;

    /** The size of the folder's volume; -1 if it is not known. */
    default long totalBytes(Path folder) {
        return -1;
    }

    /** Locks the file, creating it if need be, until the result is closed or the process ends. Empty if it is held. */
    Optional<Closeable> tryLock(Path file) throws IOException;

    /** A zeroed off-heap buffer fit for direct I/O, of a whole number of blocks. Dear: keep it and use it again. */
    static ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocateDirect(bytes + BLOCK_BYTES)
                .alignedSlice(BLOCK_BYTES)
                .slice(0, bytes);
    }
}
