package dev.millrace.storage.cleaner;

import dev.millrace.storage.LogPolicy;
import java.util.List;

/** Which segments are written again, and which of them together. */
final class Grouping {
    /**
     * A segment that loses nothing is copied only to merge it, and only if it has less than this part of a full one.
     */
    private static final int SMALL_DIVISOR = 8;

    /** Retention goes by a segment's latest record, so merging may delay it: by this part of its time, at most. */
    private static final int RETENTION_DIVISOR = 8;

    private Grouping() {}

    /** The first segments that are to become one. That fits in the room, unless the first alone would not. */
    static List<Surveyed> first(List<Surveyed> segments, LogPolicy policy, long roomBytes) {
        Surveyed first = segments.get(0);
        long outputBytes = first.expectedBytes();
        int count = 1;
        for (; count < segments.size(); count++) {
            Surveyed next = segments.get(count);
            outputBytes += next.expectedBytes();
            boolean fits = outputBytes <= Math.min(policy.segmentBytes(), roomBytes);
            if (!fits
                    || standsAlone(first, policy)
                    || standsAlone(next, policy)
                    || !expireTogether(first, next, policy)) {
                break;
            }
        }
        return segments.subList(0, count);
    }

    static boolean staysAsItIs(List<Surveyed> group) {
        return group.size() == 1 && !group.get(0).changes();
    }

    private static boolean standsAlone(Surveyed segment, LogPolicy policy) {
        return !segment.changes() && segment.summary().lengthBytes() >= policy.segmentBytes() / SMALL_DIVISOR;
    }

    /** By fixed periods: a limit on the difference would let one merge after another keep a record for ever. */
    private static boolean expireTogether(Surveyed one, Surveyed other, LogPolicy policy) {
        if (policy.retentionMs() == LogPolicy.UNLIMITED) {
            return true;
        }
        long periodMs = Math.max(1, policy.retentionMs() / RETENTION_DIVISOR);
        return Math.floorDiv(one.summary().maxTimestampMs(), periodMs)
                == Math.floorDiv(other.summary().maxTimestampMs(), periodMs);
    }
}
