package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads committed parts of segments. It blocks, belongs to one thread, and keeps no file open between calls. */
final class SegmentReader {
    /** The most that one read returns, unless its first batch is larger. */
    private static final int MAX_READ_BYTES = 8 << 20;

    private final Disk disk;
    private final int transferBytes;
    private final LongAdder finishedReads = new LongAdder();
    private @Nullable ByteBuffer scratch;

    SegmentReader(Disk disk, int transferBytes) {
        this.disk = disk;
        this.transferBytes = transferBytes;
    }

    /** From any thread. */
    long finishedReads() {
        return finishedReads.sum();
    }

    /** From the last indexed point that passes the test. */
    SegmentScan scan(Segment segment, LeaderEpochs leaderEpochs, Predicate<SegmentIndex.Point> start, int wantedBytes) {
        return scanFrom(segment, leaderEpochs, new SegmentIndex(disk, segment).lastWhere(start), wantedBytes);
    }

    /** The part of the segment before the batch that holds the offset. */
    Segment partBefore(Segment segment, LeaderEpochs leaderEpochs, long offset) throws IOException {
        try (SegmentScan scan = scan(segment, leaderEpochs, point -> point.offset() <= offset, 0)) {
            SegmentIndex.Point start = scan.point();
            while (scan.hasNextBelow(offset) && scan.next().endOffset() <= offset) {
                start = scan.point();
            }
            return segment.before(start.offset(), start.position());
        }
    }

    /**
     * See {@link Log#readStored}. Damage fails only the read that would start with it, or has to pass it.
     *
     * @param leaps tries to pass damage that lies before the offset
     */
    Batches read(Segment segment, LeaderEpochs leaderEpochs, long offset, long end, int maxBytes, boolean leaps)
            throws IOException {
        int limitBytes = (int) Math.max(0, Math.min(Math.min(maxBytes, MAX_READ_BYTES), segment.lengthBytes()));
        ByteBuf bytes = ByteBufAllocator.DEFAULT.directBuffer(limitBytes);
        long next = offset;
        try (SegmentScan scan = scan(segment, leaderEpochs, point -> point.offset() <= offset, limitBytes)) {
            if (leaps) {
                scan.leapTo(offset);
            }
            while (scan.hasNextBelow(end)
                    && (next == offset || scan.nextSizeBytes() <= limitBytes - bytes.readableBytes())) {
                Batch batch = scan.next();
                if (batch.endOffset() > offset && batch.endOffset() <= end) {
                    bytes.writeBytes(batch.bytes());
                    next = batch.endOffset();
                }
            }
        } catch (IOException e) {
            if (next == offset) {
                bytes.release();
                throw e;
            }
        }
        return new Batches(bytes, next);
    }

    /** The last indexed point at or before the position. */
    SegmentIndex.Point pointBefore(Segment segment, long position) {
        return new SegmentIndex(disk, segment)
                .lastWhere(point -> point.position() <= position)
                .point();
    }

    /** The point; or the one at which a read of the log's start begins, if that is later. */
    SegmentIndex.Point skipDeleted(Segment segment, SegmentIndex.Point from, long logStart) {
        if (from.offset() >= logStart) {
            return from;
        }
        SegmentIndex.Point first = new SegmentIndex(disk, segment)
                .lastWhere(point -> point.offset() <= logStart)
                .point();
        return first.position() > from.position() ? first : from;
    }

    /** Checks the batches from a point, up to and with the one at a position, and their slots in the index. */
    Inspection inspect(Segment segment, LeaderEpochs leaderEpochs, SegmentIndex.Point from, long through)
            throws IOException {
        int wantedBytes = (int) Math.min(MAX_READ_BYTES, through - from.position() - segment.indexIntervalBytes());
        try (SegmentScan scan = scanFrom(segment, leaderEpochs, new SegmentIndex.Found(from, true), wantedBytes)) {
            Flaw flaw = null;
            try {
                while (scan.hasNextBelow(Long.MAX_VALUE) && scan.point().position() <= through) {
                    scan.next();
                }
            } catch (Flaw found) {
                flaw = found;
            }
            long checkedBytes = scan.point().position() - from.position();
            return new Inspection(flaw, flaw == null ? scan.point() : pointPast(flaw), checkedBytes, scan.mendIndex());
        }
    }

    private SegmentIndex.Point pointPast(Flaw flaw) {
        return flaw.kind() == Flaw.Kind.ABSENT
                ? SegmentIndex.Point.endOf(flaw.segment())
                : new SegmentIndex(disk, flaw.segment()).firstAfter(flaw.position());
    }

    private SegmentScan scanFrom(
            Segment segment, LeaderEpochs leaderEpochs, SegmentIndex.Found start, int wantedBytes) {
        if (scratch == null) {
            scratch = Disk.allocate(transferBytes);
        }
        return new SegmentScan(disk, scratch, segment, leaderEpochs, start, wantedBytes, finishedReads::increment);
    }
}
