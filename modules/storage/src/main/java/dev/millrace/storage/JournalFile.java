package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** The journal's file, opened so that each write is synced. Once the store is open, only its worker uses it. */
final class JournalFile implements Closeable {
    private final DiskFile file;
    private boolean inDoubt;

    JournalFile(Disk disk, Path path) throws IOException {
        this.file = disk.open(path, Disk.Mode.DIRECT_SYNCED);
    }

    /** Writes zeros up to this size, so that no later write has to allocate a block. What is there stays. */
    void growTo(int sizeBytes, ByteBuffer zeros) throws IOException {
        for (long position = Sizes.blockFloor(file.size()); position < sizeBytes; position += zeros.capacity()) {
            file.write(zeros.slice(0, (int) Math.min(zeros.capacity(), sizeBytes - position)), position);
        }
        file.sync(); // An earlier process may have been killed inside its last write.
    }

    void shrinkTo(int sizeBytes) throws IOException {
        if (file.size() > sizeBytes) {
            file.truncate(sizeBytes);
        }
    }

    /** Recovery takes a frame as proof that the one before it was synced, so nothing follows a failed write. */
    void write(Frame frame, long generation, long position) throws IOException {
        if (inDoubt) {
            throw new IOException("an earlier write to the journal failed");
        }
        inDoubt = true;
        ByteBuffer blocks = frame.blocks();
        FrameFormat.finish(blocks, generation, frame.sequence(), frame.lengthBytes());
        file.write(blocks, position);
        inDoubt = false;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
