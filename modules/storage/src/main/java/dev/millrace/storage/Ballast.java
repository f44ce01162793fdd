package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.file.Path;

/** A file of zeros that keeps room from other programs, and gives it up to a checkpoint that finds none. Calls block. */
final class Ballast {
    private final Disk disk;
    private final Path path;
    private final Sizes sizes;
    private long heldBytes;

    Ballast(CheckpointDisk disk, Path folder, Sizes sizes) throws IOException {
        this.disk = disk;
        this.path = folder.resolve("ballast");
        this.sizes = sizes;
        if (disk.exists(path)) {
            try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
                heldBytes = file.size();
            }
        }
    }

    long missingBytes() {
        return Math.max(0, sizes.ballastBytes() - heldBytes);
    }

    /** Takes what is missing, or else nothing. */
    void refill() throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.DIRECT)) {
            JournalFile.fillWithZeros(file, sizes.ballastBytes(), Disk.allocate(sizes.transferBytes()));
            heldBytes = file.size();
        } catch (NoRoomException e) {
            release();
        }
    }

    /** Returns whether that freed anything. */
    boolean release() throws IOException {
        boolean held = heldBytes > 0;
        disk.delete(path);
        heldBytes = 0;
        return held;
    }
}
