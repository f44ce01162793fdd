package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.storage.SegmentIndex.Point;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Steps through a segment for an {@link Inspector}, and goes on past damage where it can find the next batch. */
final class SegmentCheck {
    private static final int FLAWS_MAX = 100;

    private final Path path;
    private final BlockReader file;
    private final Segment segment;
    private final @Nullable LeaderEpochs committedEpochs;
    private final IndexCheck index;
    private final Findings findings;
    private int lastLeaderEpoch;

    /** With no leader epochs, the segment is not a committed one: its length is the file's, and its end is open. */
    SegmentCheck(
            Path path,
            BlockReader file,
            Segment segment,
            @Nullable LeaderEpochs committedEpochs,
            IndexCheck index,
            Findings findings) {
        this.path = path;
        this.file = file;
        this.segment = segment;
        this.committedEpochs = committedEpochs;
        this.index = index;
        this.findings = findings;
    }

    void run() throws IOException {
        findings.file(path, segment.lengthBytes());
        Point next = Point.startOf(segment);
        int flaws = 0;
        while (next != null && !isEnd(next)) {
            try {
                Batch batch = checkedBatchAt(next);
                findings.batch(next.position(), batch);
                if (flaws == 0) { // Past a flaw, the latest earlier timestamp is not known.
                    index.pass(next, batch.sizeBytes());
                }
                next = next.after(batch);
            } catch (Objection objection) {
                file.requireExists();
                Point past = ++flaws < FLAWS_MAX ? pointPast(next) : null;
                findings.damage(
                        path,
                        "the batch for offset " + next.offset() + ", at position " + next.position() + ", "
                                + objection.getMessage()
                                + (past == null
                                        ? ". Nothing after it was read"
                                        : ". Reading went on at offset " + past.offset()));
                next = past;
            }
        }
    }

    /** A committed segment ends at its end offset. Any other ends with its file, or in the zeros that fill a block. */
    private boolean isEnd(Point point) throws IOException {
        if (committedEpochs != null) {
            return point.offset() >= segment.endOffset();
        }
        long leftBytes = segment.lengthBytes() - point.position();
        return leftBytes < Disk.BLOCK_BYTES
                && file.read(point.position(), (int) leftBytes).equals(ByteBuffer.allocate((int) leftBytes));
    }

    private Batch checkedBatchAt(Point point) throws Objection {
        Batch batch = batchAt(point.position());
        String objection = committedEpochs != null
                ? segment.objectionTo(batch, point.offset(), committedEpochs)
                : objectionWithoutManifest(batch, point.offset());
        if (objection != null) {
            throw new Objection(objection);
        }
        return batch;
    }

    private @Nullable String objectionWithoutManifest(Batch batch, long offset) {
        if (!batch.isIntact()) {
            return "fails its checksum";
        } else if (batch.baseOffset() != offset) {
            return "claims offset " + batch.baseOffset();
        }
        int earlier = lastLeaderEpoch;
        lastLeaderEpoch = batch.leaderEpoch();
        return lastLeaderEpoch < earlier ? "claims leader epoch " + lastLeaderEpoch + ", after " + earlier : null;
    }

    private Batch batchAt(long position) throws Objection {
        int size = Batch.sizeAt(read(position, Batch.PREFIX_BYTES), 0);
        if (segment.hasRoomFor(size, position)) {
            return Batch.at(read(position, size), 0);
        }
        boolean mayBeCut = committedEpochs == null
                && size >= Batch.HEADER_BYTES
                && size <= segment.traits().largestBytes();
        throw new Objection(mayBeCut ? "is cut short" : "claims a size of " + size + " bytes");
    }

    private ByteBuffer read(long position, int length) throws Objection {
        try {
            ByteBuffer bytes = file.read(position, length);
            if (bytes.limit() < length) {
                throw new Objection("is cut short: the file has " + file.size() + " bytes"
                        + (committedEpochs == null ? "" : ", and should have " + segment.lengthBytes()));
            }
            return bytes;
        } catch (IOException e) {
            throw new Objection("cannot be read: " + e.getMessage());
        }
    }

    /** The next batch, if the flawed one still says where that is; else the next that the index knows. */
    private @Nullable Point pointPast(Point flawed) throws IOException {
        try {
            long position = flawed.position() + batchAt(flawed.position()).sizeBytes();
            Batch next = batchAt(position);
            if (next.isIntact() && next.baseOffset() > flawed.offset() && next.baseOffset() < segment.endOffset()) {
                return new Point(next.baseOffset(), position, Segment.NO_TIMESTAMP);
            }
        } catch (Objection lost) {
            // The index may know.
        }
        Point indexed = index.skipTo(flawed.position() + 1);
        return indexed != null && indexed.position() < file.size() ? indexed : null;
    }

    /** Why what lies at a position is not the batch that belongs there. */
    private static final class Objection extends Exception {
        private static final long serialVersionUID = 1;

        Objection(String message) {
            super(message, null, false, false);
        }
    }
}
