package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * A search by time through a log as it was at one moment, for a worker to run. Timestamps may be in any order.
 *
 * @param stored the segments below the cached batches
 * @param cached their memory is kept from {@link #retain} to {@link #release}
 * @param end only records below it count
 */
record TimeLookup(
        SegmentReader reader, List<Segment> stored, List<CachedBatch> cached, LeaderEpochs leaderEpochs, long end) {

    void retain() {
        cached.forEach(batch -> batch.slab().memory().retain());
    }

    void release() {
        cached.forEach(batch -> batch.slab().memory().release());
    }

    Optional<TimedOffset> firstAtOrAfter(long timestampMs) throws IOException {
        for (Segment segment : stored) {
            if (segment.baseOffset() < end && segment.maxTimestampMs() >= timestampMs) {
                Optional<TimedOffset> found = firstIn(segment, timestampMs);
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
            latestMs = Math.max(latestMs, batch.endOffset() <= end ? batch.maxTimestampMs() : latestIn(batch.view()));
        }
        // Newest first, so that in a log whose time goes forwards no other segment is opened.
        for (int i = stored.size() - 1; i >= 0; i--) {
            Segment segment = stored.get(i);
            if (segment.baseOffset() < end && segment.maxTimestampMs() > latestMs) {
                latestMs = Math.max(latestMs, latestIn(segment));
            }
        }
        return firstAtOrAfter(latestMs);
    }

    private Optional<TimedOffset> firstIn(Segment segment, long timestampMs) throws IOException {
        try (SegmentScan scan =
                reader.scan(segment, leaderEpochs, point -> point.maxTimestampBeforeMs() < timestampMs, 0)) {
            Optional<TimedOffset> found = Optional.empty();
            while (found.isEmpty() && scan.hasNextBelow(end)) {
                found = firstIn(scan.next(), timestampMs);
            }
            return found;
        }
    }

    private Optional<TimedOffset> firstIn(Batch batch, long timestampMs) {
        if (batch.baseOffset() < end && batch.maxTimestamp() >= timestampMs) {
            for (var records = new RecordCursor(batch); records.next() && records.offset() < end; ) {
                if (records.timestamp() >= timestampMs) {
                    return Optional.of(new TimedOffset(records.offset(), records.timestamp()));
                }
            }
        }
        return Optional.empty();
    }

    private long latestIn(Segment segment) throws IOException {
        try (SegmentScan scan = reader.scan(segment, leaderEpochs, point -> point.offset() <= end, 0)) {
            long latestMs = scan.point().maxTimestampBeforeMs();
            while (scan.hasNextBelow(end)) {
                latestMs = Math.max(latestMs, latestIn(scan.next()));
            }
            return latestMs;
        }
    }

    private long latestIn(Batch batch) {
        if (batch.endOffset() <= end) {
            return batch.maxTimestamp();
        }
        long latestMs = Segment.NO_TIMESTAMP;
        if (batch.baseOffset() < end) {
            for (var records = new RecordCursor(batch); records.next() && records.offset() < end; ) {
                latestMs = Math.max(latestMs, records.timestamp());
            }
        }
        return latestMs;
    }
}
