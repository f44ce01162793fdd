package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Reads any range of a file by direct I/O, through a window that runs ahead of a reader who goes forwards. */
final class BlockReader implements Closeable {
    private final Disk disk;
    private final Path path;
    private final DiskFile file;
    private final ByteBuffer scratch;
    private final long expectedEnd;
    private @Nullable AlignedMemory oversized;
    private ByteBuffer window;
    private long windowPosition;

    /** Reading runs ahead as far as the aligned scratch buffer and {@code expectedEnd} allow. */
    BlockReader(Disk disk, Path path, ByteBuffer scratch, long expectedEnd) throws IOException {
        this.disk = disk;
        this.path = path;
        requireExists();
        this.file = disk.open(path, Disk.Mode.DIRECT);
        this.scratch = scratch;
        this.expectedEnd = expectedEnd;
        this.window = scratch.slice(0, 0);
    }

    /** A file that is deleted while it is open may shrink. */
    void requireExists() throws IOException {
        DamagedFileException.requireExists(disk, path);
    }

    long size() throws IOException {
        return file.size();
    }

    /** A view that is good until the next call. It is short if the file ends first. */
    ByteBuffer read(long position, int length) throws IOException {
        if (position < windowPosition || position + length > windowPosition + window.limit()) {
            fill(position, length);
        }
        int index = (int) Math.min(position - windowPosition, window.limit());
        return window.slice(index, Math.min(length, window.limit() - index));
    }

    @Override
    public void close() throws IOException {
        releaseOversized();
        file.close();
    }

    private void fill(long position, int length) throws IOException {
        window = scratch.slice(0, 0);
        releaseOversized();
        windowPosition = Sizes.blockFloor(position);
        int neededBytes = Sizes.wholeBlocks((int) (position - windowPosition) + length);
        ByteBuffer into;
        if (neededBytes > scratch.capacity()) {
            oversized = AlignedMemory.allocate(neededBytes);
            into = oversized.bytes().duplicate();
        } else {
            long aheadBytes = position < expectedEnd ? expectedEnd - windowPosition : scratch.capacity() / 8;
            int wantedBytes = Sizes.wholeBlocks((int) Math.min(scratch.capacity(), aheadBytes));
            into = scratch.slice(0, Math.max(neededBytes, wantedBytes));
        }
        try {
            readInto(into);
        } catch (IOException e) {
            if (into.limit() == neededBytes) {
                throw e;
            }
            readInto(into.slice(0, neededBytes)); // The bad block may be one that was only read ahead.
        }
    }

    private void readInto(ByteBuffer into) throws IOException {
        window = into.slice(0, file.read(into.duplicate(), windowPosition));
    }

    private void releaseOversized() {
        if (oversized != null) {
            oversized.release();
            oversized = null;
        }
    }
}
