package dev.millrace.storage.cleaner;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The folder of the files that last no longer than their pass. Nothing in it is synced. On the worker. */
final class Scratch {
    private final Disk disk;
    private final Path folder;
    private @Nullable ByteBuffer transfer;
    private long files;

    Scratch(Disk disk, Path folder) {
        this.disk = disk;
        this.folder = folder;
    }

    Path newName() {
        return folder.resolve(Long.toString(files++));
    }

    /** Past the page cache, whose write-back would hold up the journal's syncs. */
    DiskFile create(Path file) throws IOException {
        disk.createFolder(folder);
        return disk.open(file, Disk.Mode.DIRECT);
    }

    void delete(Path file) throws IOException {
        disk.delete(file);
    }

    /** Removes what an earlier run has left. */
    void empty() throws IOException {
        if (disk.exists(folder)) {
            for (String name : disk.list(folder)) {
                disk.delete(folder.resolve(name));
            }
        }
    }

    /** Memory for direct I/O: the whole blocks that hold this many bytes. It is good until the next call. */
    ByteBuffer blocksFor(int bytes) {
        if (transfer == null) {
            transfer = Disk.allocate(Memory.MAX_CHUNK_BYTES);
        }
        return transfer.clear().limit((bytes + Disk.BLOCK_BYTES - 1) / Disk.BLOCK_BYTES * Disk.BLOCK_BYTES);
    }
}
