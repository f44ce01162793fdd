package dev.millrace.storage;

import dev.millrace.records.Batch;
import java.util.List;

/**
 * What is asked of a run of batches without reading it. A batch's <i>time</i>, by which it ages, is its largest
 * timestamp, or else its arrival. Empty batches have neither a timestamp nor a time: {@link Segment#NO_TIMESTAMP}.
 *
 * @param cleaned whether any of them is not as it was produced
 */
record BatchTraits(long maxTimestampMs, long firstTimeMs, long latestTimeMs, int largestBytes, boolean cleaned) {
    static final BatchTraits NONE =
            new BatchTraits(Segment.NO_TIMESTAMP, Segment.NO_TIMESTAMP, Segment.NO_TIMESTAMP, 0, false);

    static BatchTraits of(Batch batch, long arrivalMs) {
        long timeMs = timeOf(batch, arrivalMs);
        return new BatchTraits(maxTimestampOf(batch), timeMs, timeMs, batch.sizeBytes(), isCleaned(batch));
    }

    /** In one loop that allocates nothing: a checkpoint asks it of all new batches. */
    static BatchTraits of(List<CachedBatch> batches) {
        long maxTimestampMs = Segment.NO_TIMESTAMP;
        long firstMs = Segment.NO_TIMESTAMP;
        long latestMs = Segment.NO_TIMESTAMP;
        int largestBytes = 0;
        boolean cleaned = false;
        for (CachedBatch batch : batches) {
            maxTimestampMs = Math.max(maxTimestampMs, batch.maxTimestampMs());
            firstMs = firstMs == Segment.NO_TIMESTAMP ? batch.timeMs() : firstMs;
            latestMs = Math.max(latestMs, batch.timeMs());
            largestBytes = Math.max(largestBytes, batch.length());
            cleaned |= batch.cleaned();
        }
        return new BatchTraits(maxTimestampMs, firstMs, latestMs, largestBytes, cleaned);
    }

    static long maxTimestampOf(Batch batch) {
        return batch.isEmpty() ? Segment.NO_TIMESTAMP : batch.maxTimestamp();
    }

    static long timeOf(Batch batch, long arrivalMs) {
        return batch.isEmpty() || batch.maxTimestamp() >= 0 ? maxTimestampOf(batch) : arrivalMs;
    }

    static boolean isCleaned(Batch batch) {
        return batch.recordCount() != batch.lastOffsetDelta() + 1 || batch.hasDeleteHorizon();
    }

    /** Of these batches, followed by those. */
    BatchTraits then(BatchTraits next) {
        return new BatchTraits(
                Math.max(maxTimestampMs, next.maxTimestampMs),
                firstTimeMs == Segment.NO_TIMESTAMP ? next.firstTimeMs : firstTimeMs,
                Math.max(latestTimeMs, next.latestTimeMs),
                Math.max(largestBytes, next.largestBytes),
                cleaned || next.cleaned);
    }

    BatchTraits asCleaned() {
        return new BatchTraits(maxTimestampMs, firstTimeMs, latestTimeMs, largestBytes, true);
    }
}
