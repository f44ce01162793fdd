package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** The journal's file, opened so that each write is synced. Once the store is open, only its worker uses it. */
final class JournalFile implements Closeable {
    private final Disk disk;
    private final Path path;
    private final DiskFile file;
    private boolean inDoubt;

    JournalFile(Disk disk, Path path) throws IOException {
        this.disk = disk;
        this.path = path;
        this.file = disk.open(path, Disk.Mode.DIRECT_SYNCED);
    }

    /** Writes zeros up to this size. What is there stays. */
    static void fillWithZeros(DiskFile file, int sizeBytes, ByteBuffer zeros) throws IOException {
        for (long position = Sizes.blockFloor(file.size()); position < sizeBytes; position += zeros.capacity()) {
            file.write(zeros.slice(0, (int) Math.min(zeros.capacity(), sizeBytes - position)), position);
        }
    }

    /** Takes all its room now, so that no later write has to allocate a block. */
    void growTo(int sizeBytes, ByteBuffer zeros) throws IOException {
        long missingBytes = sizeBytes - file.size();
        long usableBytes = disk.usableBytes(path);
        if (usableBytes < missingBytes) {
            throw new NoRoomException(new IOException("The journal " + path + " needs " + missingBytes
                    + " more bytes, and its volume has " + usableBytes + " free. Delete files, or enlarge the volume"));
        }
        fillWithZeros(file, sizeBytes, zeros);
        file.sync(); // An earlier process may have been killed inside its last write.
    }

    /** Makes durable what reads show: after a failed sync, that may be more than the disk holds. */
    void rewrite(ByteBuffer buffer) throws IOException {
        rewrite(0, Sizes.blockFloor(file.size()), buffer);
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

    /** A block that cannot be read is left as it is: recovery has judged whether it was needed. */
    private void rewrite(long start, long end, ByteBuffer buffer) throws IOException {
        for (long position = start; position < end; position += buffer.capacity()) {
            int length = (int) Math.min(buffer.capacity(), end - position);
            if (tryRead(buffer.clear().limit(length), position)) {
                file.write(buffer.flip(), position);
            } else if (length > Disk.BLOCK_BYTES) {
                rewrite(position, position + length, buffer.slice(0, Disk.BLOCK_BYTES));
            }
        }
    }

    private boolean tryRead(ByteBuffer into, long position) {
        try {
            file.read(into, position);
            return true;
        } catch (IOException unreadable) {
            return false;
        }
    }
}
