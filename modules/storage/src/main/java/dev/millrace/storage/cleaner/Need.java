package dev.millrace.storage.cleaner;

import dev.millrace.storage.CleanableLog;
import dev.millrace.storage.LogPolicy;
import dev.millrace.storage.SegmentSummary;
import java.util.List;

/**
 * Whether a log needs a pass now.
 *
 * @param segments those that the pass is to cover; none if no pass is due
 * @param dirtyBytes of the segments that have not been cleaned, and could be now
 * @param lookAgainMs the wall time at which a pass may fall due, even if nothing happens to the log
 */
record Need(List<SegmentSummary> segments, long dirtyBytes, long lookAgainMs) {
    static Need of(CleanableLog log, WaitingTombstones tombstones, long nowMs) {
        LogPolicy.Compaction policy = log.policy().compaction();
        List<SegmentSummary> all = log.cleanable();
        int cleanCount = 0;
        while (cleanCount < all.size() && all.get(cleanCount).endOffset() <= log.cleanedEnd()) {
            cleanCount++;
        }
        int ripeCount = cleanCount;
        while (ripeCount < all.size() && ripeAtMs(all.get(ripeCount), policy) <= nowMs) {
            ripeCount++;
        }
        List<SegmentSummary> clean = all.subList(0, cleanCount);
        List<SegmentSummary> dirty = all.subList(cleanCount, ripeCount);
        long dirtyBytes = bytesOf(dirty);

        long dirtyDueMs = dirty.isEmpty() ? Times.NEVER : dirtyDueMs(log, clean, dirty);
        if (dirtyDueMs <= nowMs) {
            return new Need(all.subList(0, ripeCount), dirtyBytes, Times.NEVER);
        }
        // Such a pass leaves the dirty part alone, or the tombstones that it found there would call for the next.
        long tombstonesDueMs =
                clean.isEmpty() ? Times.NEVER : tombstones.earliestMsBelow(TombstoneRule.settledEnd(log));
        if (tombstonesDueMs <= nowMs) {
            return new Need(clean, dirtyBytes, Times.NEVER);
        }
        long ripensMs = ripeCount < all.size() ? ripeAtMs(all.get(ripeCount), policy) : Times.NEVER;
        return new Need(List.of(), dirtyBytes, Math.min(ripensMs, Math.min(dirtyDueMs, tombstonesDueMs)));
    }

    boolean isDue() {
        return !segments.isEmpty();
    }

    long bytes() {
        return bytesOf(segments);
    }

    private static long ripeAtMs(SegmentSummary segment, LogPolicy.Compaction policy) {
        return policy.minLagMs() == 0 ? Times.AT_ONCE : Times.plus(segment.maxTimestampMs(), policy.minLagMs());
    }

    private static long dirtyDueMs(CleanableLog log, List<SegmentSummary> clean, List<SegmentSummary> dirty) {
        LogPolicy.Compaction policy = log.policy().compaction();
        long dirtyBytes = bytesOf(dirty);
        // As after a repair or a rebuild. Until it has caught up, it holds back the tombstones of all replicas.
        boolean trailsItsPeers = log.cleanedEnd() < log.removalBound() && log.removalBound() <= log.end();
        if (trailsItsPeers || dirtyBytes >= policy.minDirtyRatio() * (bytesOf(clean) + dirtyBytes)) {
            return Times.AT_ONCE;
        }
        // The last clean record stands in for the first dirty one, whose time only a read would tell.
        long oldestMs =
                clean.isEmpty() ? Times.NEVER : clean.get(clean.size() - 1).maxTimestampMs();
        for (SegmentSummary segment : dirty) {
            oldestMs = Math.min(oldestMs, segment.maxTimestampMs());
        }
        return Times.plus(oldestMs, policy.maxLagMs());
    }

    private static long bytesOf(List<SegmentSummary> segments) {
        return segments.stream().mapToLong(SegmentSummary::lengthBytes).sum();
    }
}
