package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import java.util.List;

/** Where one log's segments end, for one checkpoint. */
final class Rolling {
    /** Timestamps that leap from batch to batch must not make a file for each. */
    static final int AGE_ROLLS_MAX = 16;

    /** Shared among a checkpoint's logs, though each may roll once: every new file costs a sync, and room. */
    private static final int AGE_ROLLS_OF_ALL_LOGS = 1_024;

    /** From this many segments on, a tiny age limit gives way, so that files do not pile up. */
    static final int MANY_SEGMENTS = 1_000;

    /** An age limit from this one up is always kept to. */
    private static final long AMPLE_MS = 3_600_000;

    private static final long SCATTER = 0x9E3779B97F4A7C15L;

    private final LogPolicy policy;
    private final int logHash;
    private final long leastLimitMs;
    private int ageRollsLeft;

    Rolling(LogPolicy policy, int logHash, int segmentCount, int changedLogs) {
        this.policy = policy;
        this.logHash = logHash;
        this.ageRollsLeft = Math.max(1, Math.min(AGE_ROLLS_MAX, AGE_ROLLS_OF_ALL_LOGS / changedLogs));
        long shareMs = policy.retentionMs() < 0 ? AMPLE_MS : policy.retentionMs() / MANY_SEGMENTS;
        this.leastLimitMs = segmentCount < MANY_SEGMENTS ? 0 : Math.min(AMPLE_MS, shareMs);
    }

    /** Enough of a policy to place replayed batches, which happens before a log is given its own. */
    static void save(LogPolicy policy, SavedLog.Builder saved, Sizes sizes) {
        if (policy.segmentBytes() != sizes.settings().segmentBytes()) {
            saved.setSegmentBytes(policy.segmentBytes());
        }
        if (ageLimitMs(policy) != Long.MAX_VALUE) {
            saved.setSegmentMs(ageLimitMs(policy));
        }
    }

    static LogPolicy savedIn(SavedLog saved, Sizes sizes) {
        long bytes = saved.getSegmentBytes() > 0
                ? saved.getSegmentBytes()
                : sizes.settings().segmentBytes();
        return LogPolicy.keepingAll(bytes).withSegmentMs(saved.hasSegmentMs() ? saved.getSegmentMs() : Long.MAX_VALUE);
    }

    /** How many of the batches the segment takes. An empty one takes at least one. */
    int countTaken(Segment segment, List<CachedBatch> batches) {
        long limitMs = Math.max(leastLimitMs, jitteredLimitMs(segment));
        long firstMs = segment.traits().firstTimeMs();
        long bytes = segment.lengthBytes();
        int count = 0;
        for (CachedBatch batch : batches) {
            if (segment.sealed() || (bytes > 0 && bytes + batch.length() > policy.segmentBytes())) {
                break;
            }
            if (firstMs == Segment.NO_TIMESTAMP) {
                firstMs = batch.timeMs();
            } else if (batch.timeMs() > firstMs && batch.timeMs() - firstMs > limitMs && ageRollsLeft > 0) {
                ageRollsLeft--;
                break;
            }
            bytes += batch.length();
            count++;
        }
        return count;
    }

    /** A segment goes only when its last record has expired, so it spans no more than the retention time. */
    private static long ageLimitMs(LogPolicy policy) {
        return policy.retentionMs() < 0 ? policy.segmentMs() : Math.min(policy.segmentMs(), policy.retentionMs());
    }

    /** The jitter follows from the segment's name, so it needs no saving. */
    private long jitteredLimitMs(Segment segment) {
        long limitMs = ageLimitMs(policy);
        long jitterMs = Math.min(policy.segmentJitterMs(), limitMs);
        return jitterMs <= 0 ? limitMs : limitMs - (((segment.baseOffset() + logHash) * SCATTER) >>> 1) % jitterMs;
    }
}
