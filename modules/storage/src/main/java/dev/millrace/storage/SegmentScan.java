package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Steps through a segment's batches from a known point, checks each, and mends the index on its way. */
final class SegmentScan implements Closeable {
    private final Disk disk;
    private final ByteBuffer scratch;
    private final Segment segment;
    private final LeaderEpochs leaderEpochs;
    private final SegmentIndex index;
    private final long expectedEnd;
    private final Runnable onRead;
    private boolean checksIndex;
    private @Nullable BlockReader file;
    private SegmentIndex.Point next;

    /** The caller expects to want about {@code wantedBytes} past an index interval. */
    SegmentScan(
            Disk disk,
            ByteBuffer scratch,
            Segment segment,
            LeaderEpochs leaderEpochs,
            SegmentIndex.Found start,
            int wantedBytes,
            Runnable onRead) {
        this.disk = disk;
        this.onRead = onRead;
        this.scratch = scratch;
        this.segment = segment;
        this.leaderEpochs = leaderEpochs;
        this.index = new SegmentIndex(disk, segment);
        this.checksIndex = start.inDoubt();
        this.next = start.point();
        this.expectedEnd =
                Math.min(next.position() + segment.indexIntervalBytes() + wantedBytes, segment.lengthBytes());
    }

    /** Where the next batch starts. */
    SegmentIndex.Point point() {
        return next;
    }

    /** Whether the segment has another batch that starts below this offset. */
    boolean hasNextBelow(long offset) {
        return next.offset() < Math.min(offset, segment.endOffset());
    }

    /** The size of the next batch, without reading all of it. */
    int nextSizeBytes() throws Flaw {
        int size = Batch.sizeAt(read(Batch.PREFIX_BYTES), 0);
        if (!segment.hasRoomFor(size, next.position())) {
            throw flaw(Flaw.Kind.CORRUPT, "claims a size of " + size + " bytes");
        }
        return size;
    }

    /** A view that is good until the next call. */
    Batch next() throws Flaw {
        Batch batch = Batch.at(read(nextSizeBytes()), 0);
        String objection = segment.objectionTo(batch, next.offset(), leaderEpochs);
        if (objection != null) {
            throw flaw(Flaw.Kind.CORRUPT, objection);
        }
        if (checksIndex) {
            index.note(next, batch.sizeBytes());
        }
        next = next.after(batch);
        return batch;
    }

    /**
     * Goes on to the batch that holds the offset, over damaged ones too if their headers still say where they end. That
     * is only a guess, which {@link #next} puts to the test; and the points' timestamps no longer count.
     */
    void leapTo(long offset) throws Flaw {
        checksIndex = false;
        while (hasNextBelow(offset)) {
            int size = nextSizeBytes();
            Batch unchecked = Batch.at(read(size), 0);
            long end = next.offset() + unchecked.lastOffsetDelta() + 1;
            if (!unchecked.hasPlausibleCount() || end > offset) {
                return;
            }
            next = next.after(end, size, Segment.NO_TIMESTAMP);
        }
    }

    /** Rewrites the slots of the batches passed so far, if any is wrong, and says whether it did. */
    boolean mendIndex() {
        return index.mendNoted();
    }

    @Override
    public void close() throws IOException {
        mendIndex();
        if (file != null) {
            file.close();
        }
    }

    private ByteBuffer read(int length) throws Flaw {
        ByteBuffer bytes;
        try {
            if (file == null) {
                file = new BlockReader(disk, segment.file(), scratch, expectedEnd);
            }
            bytes = file.read(next.position(), length);
            onRead.run();
        } catch (DamagedFileException missing) {
            throw flaw(Flaw.Kind.ABSENT, "is missing, with the whole file");
        } catch (IOException e) {
            throw flaw(Flaw.Kind.UNREADABLE, "cannot be read: " + e.getMessage());
        }
        if (bytes.limit() < length) {
            throw flaw(Flaw.Kind.ABSENT, "is cut short");
        }
        return bytes;
    }

    private Flaw flaw(Flaw.Kind kind, String evidence) {
        return new Flaw(
                segment,
                next.offset(),
                next.position(),
                kind,
                "the batch for offset " + next.offset() + ", at position " + next.position() + ", " + evidence);
    }
}
