package dev.millrace.storage;

import dev.millrace.proto.storage.JournalMark;
import dev.millrace.runtime.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads back the frames that follow a checkpoint, and tells a torn tail from damage. */
final class JournalReplay implements Closeable {
    /** Takes entries in the order in which they were made. A body is good only during the call. */
    interface Target {
        void apply(FrameFormat.Entry entry) throws IOException;
    }

    private final Path path;
    private final BlockReader file;
    private final long generation;
    private final int sizeBytes;
    private long sequence;
    private long position;

    JournalReplay(Disk disk, Path path, JournalMark mark, ByteBuffer scratch) throws IOException {
        this.path = path;
        this.generation = mark.getGeneration();
        this.sizeBytes = mark.getJournalBytes();
        this.sequence = mark.getSequence();
        this.position = mark.getPosition() % sizeBytes;
        this.file = new BlockReader(disk, path, scratch, sizeBytes);
    }

    /** Whether any frame was ever written: a run's first one starts the file. */
    static boolean wasUsed(Disk disk, Path path, ByteBuffer scratch) throws IOException {
        if (!disk.exists(path)) {
            return false;
        }
        try (var file = new BlockReader(disk, path, scratch, Disk.BLOCK_BYTES)) {
            return FrameFormat.header(file.read(0, FrameFormat.HEADER_BYTES)).isPresent();
        }
    }

    /** Returns how many frames there were. */
    long replayInto(Target target) throws IOException {
        if (file.size() < sizeBytes) {
            throw new DamagedFileException(path, "it has " + file.size() + " bytes, and should have " + sizeBytes);
        }
        long firstSequence = sequence;
        while (replayAt(position, target) || replayAt(0, target)) {
            sequence++;
        }
        requireNoLaterFrame();
        return sequence - firstSequence;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    private boolean replayAt(long start, Target target) throws IOException {
        FrameFormat.Header header = headerAt(start);
        if (header == null || header.sequence() != sequence) {
            return false;
        }
        if (!header.isReadable()) {
            throw new IOException(path + " has format version " + header.version()
                    + ", which this release cannot read. Start the release that wrote it");
        }
        Optional<List<FrameFormat.Entry>> entries = FrameFormat.entries(file.read(start, header.lengthBytes()));
        if (entries.isEmpty()) {
            return false;
        }
        for (FrameFormat.Entry entry : entries.get()) {
            target.apply(entry);
        }
        position = (start + Sizes.wholeBlocks(header.lengthBytes())) % sizeBytes;
        return true;
    }

    /** A frame is written only after the one before it is synced, so only the very last one can be torn. */
    private void requireNoLaterFrame() throws IOException {
        for (long start = 0; start < sizeBytes; start += Disk.BLOCK_BYTES) {
            FrameFormat.Header header = headerAt(start);
            if (header != null && header.sequence() > sequence) {
                throw new DamagedFileException(
                        path,
                        "frame " + sequence + ", due at position " + position + ", is not intact, though frame "
                                + header.sequence() + " was written after it");
            }
        }
    }

    private FrameFormat.@Nullable Header headerAt(long start) throws IOException {
        return FrameFormat.header(file.read(start, FrameFormat.HEADER_BYTES))
                .filter(header -> header.generation() == generation)
                .orElse(null);
    }
}
