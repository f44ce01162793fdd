package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A search by time through a log as it was at one moment, for a worker to run. Timestamps may be in any order. Only the
 * records from the log's start up to a given end count.
 */
final class TimeLookup {
    private final SegmentReader reader;
    private final LeaderEpochs leaderEpochs;
    private final long start;
    private final long end;
    private final List<CachedBatch> cached;
    private final SegmentTimes segments;

    /** How many of the segments hold batches that count and are not cached; and that part of the last of them. */
    private final int storedCount;

    private final @Nullable Segment lastStored;

    /** On the loop. It keeps the cached batches' memory until {@link #release}. */
    TimeLookup(SegmentReader reader, LogContents contents, LeaderEpochs leaderEpochs, long end) {
        this.reader = reader;
        this.leaderEpochs = leaderEpochs;
        this.start = contents.start();
        this.end = end;
        this.cached = List.copyOf(contents.tail().viewFrom(start));
        this.segments = contents.segments().times();
        long storedEnd = Math.min(end, contents.tail().start());
        this.storedCount = storedEnd <= start ? 0 : segments.countBelow(storedEnd);
        this.lastStored = storedCount == 0 ? null : contents.uncachedPartOf(segments.get(storedCount - 1));
        cached.forEach(batch -> batch.slab().memory().retain());
    }

    void release() {
        cached.forEach(batch -> batch.slab().memory().release());
    }

    Optional<TimedOffset> firstAtOrAfter(long timestampMs) throws IOException {
        for (int i = segments.countBefore(timestampMs); i < storedCount; i++) {
            if (stored(i).maxTimestampMs() >= timestampMs) {
                Optional<TimedOffset> found = firstIn(stored(i), timestampMs);
                if (found.isPresent()) {
                    return found;
                }
            }
        }
        return cached.stream()
                .filter(batch -> batch.maxTimestampMs() >= timestampMs)
                .flatMap(batch -> firstIn(batch.view(), timestampMs).stream())
                .findFirst();
    }

    Optional<TimedOffset> latest() throws IOException {
        long latestMs = Segment.NO_TIMESTAMP;
        for (CachedBatch batch : cached) {
            boolean countsWhole = batch.baseOffset() >= start && batch.endOffset() <= end;
            latestMs = Math.max(latestMs, countsWhole ? batch.maxTimestampMs() : latestIn(batch.view()));
        }
        // Newest first, so that in a log whose time goes forwards no other segment is looked at.
        for (int i = storedCount - 1; i >= 0 && segments.latestThroughMs(i) > latestMs; i--) {
            if (stored(i).maxTimestampMs() > latestMs) {
                latestMs = Math.max(latestMs, latestIn(stored(i)));
            }
        }
        return firstAtOrAfter(latestMs);
    }

    private Segment stored(int index) {
        return lastStored != null && index == storedCount - 1 ? lastStored : segments.get(index);
    }

    private Optional<TimedOffset> firstIn(Segment segment, long timestampMs) throws IOException {
        try (SegmentScan scan = scan(segment, point -> point.maxTimestampBeforeMs() < timestampMs)) {
            Optional<TimedOffset> found = Optional.empty();
            while (found.isEmpty() && scan.hasNextBelow(end)) {
                found = firstIn(scan.next(), timestampMs);
            }
            return found;
        }
    }

    private Optional<TimedOffset> firstIn(Batch batch, long timestampMs) {
        if (overlaps(batch) && BatchTraits.maxTimestampOf(batch) >= timestampMs) {
            for (var records = new RecordCursor(batch); records.next() && records.offset() < end; ) {
                if (records.offset() >= start && records.timestamp() >= timestampMs) {
                    return Optional.of(new TimedOffset(records.offset(), records.timestamp()));
                }
            }
        }
        return Optional.empty();
    }

    /** The index's timestamps include the records below the start. Only if one of those is the latest is all read. */
    private long latestIn(Segment segment) throws IOException {
        long latestMs;
        try (SegmentScan scan = scan(segment, point -> point.offset() <= end)) {
            latestMs = Math.max(scan.point().maxTimestampBeforeMs(), latestInRestOf(scan));
        }
        if (segment.baseOffset() >= start || firstIn(segment, latestMs).isPresent()) {
            return latestMs;
        }
        try (SegmentScan scan = scan(segment, point -> false)) {
            return latestInRestOf(scan);
        }
    }

    private long latestInRestOf(SegmentScan scan) throws IOException {
        long latestMs = Segment.NO_TIMESTAMP;
        while (scan.hasNextBelow(end)) {
            latestMs = Math.max(latestMs, latestIn(scan.next()));
        }
        return latestMs;
    }

    private long latestIn(Batch batch) {
        if (batch.baseOffset() >= start && batch.endOffset() <= end) {
            return BatchTraits.maxTimestampOf(batch);
        }
        long latestMs = Segment.NO_TIMESTAMP;
        if (overlaps(batch)) {
            for (var records = new RecordCursor(batch); records.next() && records.offset() < end; ) {
                latestMs = records.offset() < start ? latestMs : Math.max(latestMs, records.timestamp());
            }
        }
        return latestMs;
    }

    /** Whether the batch may have a record that counts. */
    private boolean overlaps(Batch batch) {
        return !batch.isEmpty() && batch.endOffset() > start && batch.baseOffset() < end;
    }

    /** From the last indexed point that passes the test, and from no earlier one than the log's start needs. */
    private SegmentScan scan(Segment segment, Predicate<SegmentIndex.Point> test) {
        return reader.scan(segment, leaderEpochs, test.or(point -> point.offset() <= start), 0);
    }
}
