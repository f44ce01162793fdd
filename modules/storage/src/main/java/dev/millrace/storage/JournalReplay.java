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

/**
 * Reads back the frames that follow a checkpoint, and tells a torn tail from damage: a frame is written only after the
 * one before it is synced, so only the very last one can be torn.
 */
final class JournalReplay implements Closeable {
    /** Takes entries in the order in which they were made. A body is good only during the call. */
    interface Target {
        void apply(FrameFormat.Entry entry) throws IOException;
    }

    /**
     * @param gap why replay ended before the journal did, if so. What the gap held may concern any log, and may have
     *     been a truncation, so nothing after it can be used
     */
    record Outcome(long frames, Optional<String> gap) {}

    private final Path path;
    private final JournalReader file;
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
        this.file = new JournalReader(disk, path, scratch, sizeBytes);
    }

    Outcome replayInto(Target target) throws IOException {
        long firstSequence = sequence;
        int badReadsBefore;
        do {
            badReadsBefore = file.badReads();
        } while (replayAt(position, target) || replayAt(0, target));
        return new Outcome(sequence - firstSequence, findGap(file.badReads() > badReadsBefore));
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
            throw new OtherReleaseException(path, "format version " + header.version());
        }
        Optional<List<FrameFormat.Entry>> entries = entriesAt(start, header);
        if (entries.isPresent() && !entries.get().stream().allMatch(FrameFormat.Entry::isIntact)) {
            // The search moves the reader on, so the entries are read again.
            entries = hasLaterFrame(start, (long) header.lengthBytes() + FrameFormat.MAX_FRAME_BYTES)
                    ? entriesAt(start, header)
                    : Optional.empty();
        }
        if (entries.isEmpty()) {
            return false;
        }
        for (FrameFormat.Entry entry : entries.get()) {
            target.apply(entry);
        }
        position = (start + Sizes.wholeBlocks(header.lengthBytes())) % sizeBytes;
        sequence++;
        return true;
    }

    private Optional<String> findGap(boolean isUnreadable) throws IOException {
        if (file.size() < sizeBytes) {
            return Optional.of("it has " + file.size() + " bytes, and should have " + sizeBytes);
        }
        String frame = "frame " + sequence + ", due at position " + position;
        if (isUnreadable) {
            return Optional.of(frame + ", cannot be read");
        }
        boolean wasBegun = hasTraceAt(position) || hasTraceAt(0);
        return hasLaterFrame(position, wasBegun ? sizeBytes : FrameFormat.MAX_FRAME_BYTES)
                ? Optional.of(frame + ", is not intact, though others were written after it")
                : Optional.empty();
    }

    /** Searches that far; and at the start of the file, where a frame goes that does not fit. */
    private boolean hasLaterFrame(long from, long reachBytes) throws IOException {
        boolean reachesEnd = from + reachBytes >= sizeBytes;
        return hasLaterFrameIn(from, Math.min(from + reachBytes, sizeBytes - 1))
                || hasLaterFrameIn(0, reachesEnd ? Math.min(from, reachBytes) : 0);
    }

    private boolean hasLaterFrameIn(long first, long last) throws IOException {
        for (long start = first; start <= last; start += Disk.BLOCK_BYTES) {
            FrameFormat.Header header = headerAt(start);
            if (header != null && header.sequence() > sequence) {
                return true;
            }
        }
        return false;
    }

    private boolean hasTraceAt(long start) throws IOException {
        return FrameFormat.mayBeHeaderOf(file.read(start, FrameFormat.HEADER_BYTES), generation, sequence);
    }

    private Optional<List<FrameFormat.Entry>> entriesAt(long start, FrameFormat.Header header) throws IOException {
        ByteBuffer frame = file.read(start, header.lengthBytes());
        return frame.limit() < header.lengthBytes() ? Optional.empty() : FrameFormat.entries(header, frame);
    }

    private FrameFormat.@Nullable Header headerAt(long start) throws IOException {
        return FrameFormat.header(file.read(start, FrameFormat.HEADER_BYTES), generation)
                .orElse(null);
    }
}
