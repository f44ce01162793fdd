package dev.millrace.storage;

import java.util.List;

/** A log's segments at one moment, to be searched by time. Immutable, so that workers can hold it. */
final class SegmentTimes {
    private final List<Segment> segments;
    private final long[] latestThroughMs;

    SegmentTimes(List<Segment> segments) {
        this.segments = List.copyOf(segments);
        this.latestThroughMs = new long[segments.size()];
        long latestMs = Segment.NO_TIMESTAMP;
        for (int i = 0; i < latestThroughMs.length; i++) {
            latestMs = Math.max(latestMs, segments.get(i).maxTimestampMs());
            latestThroughMs[i] = latestMs;
        }
    }

    Segment get(int index) {
        return segments.get(index);
    }

    /** How many segments begin below the offset. */
    int countBelow(long offset) {
        return Search.countWhile(segments.size(), i -> segments.get(i).baseOffset() < offset);
    }

    /** How many of the first segments have only earlier timestamps. */
    int countBefore(long timestampMs) {
        return Search.countWhile(segments.size(), i -> latestThroughMs[i] < timestampMs);
    }

    /** No record in this segment or an earlier one is stamped later. */
    long latestThroughMs(int index) {
        return latestThroughMs[index];
    }
}
