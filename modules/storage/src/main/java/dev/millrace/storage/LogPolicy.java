package dev.millrace.storage;

/**
 * How one log is cut into segments, and what of it is kept.
 *
 * @param segmentBytes a segment rolls before it would pass this size
 * @param segmentMs and before a batch that is stamped this much later than its first
 * @param segmentJitterMs each segment's age limit is lower by up to this much
 * @param retentionMs {@link #UNLIMITED}, or how long after its timestamp a record may go
 * @param retentionBytes {@link #UNLIMITED}, or how much of the log is kept at least, if it is not too old
 */
public record LogPolicy(
        long segmentBytes,
        long segmentMs,
        long segmentJitterMs,
        long retentionMs,
        long retentionBytes,
        Compaction compaction) {
    public static final long UNLIMITED = -1;

    /**
     * Whether, and how soon, records give way to later ones with the same key.
     *
     * @param tombstoneRetentionMs how long a tombstone stays after its first cleaning
     */
    public record Compaction(
            boolean enabled, double minDirtyRatio, long minLagMs, long maxLagMs, long tombstoneRetentionMs) {
        public static final Compaction OFF = new Compaction(false, 1, 0, Long.MAX_VALUE, Long.MAX_VALUE);
    }

    /** Rolls by size alone, and drops nothing. */
    public static LogPolicy keepingAll(long segmentBytes) {
        return new LogPolicy(segmentBytes, Long.MAX_VALUE, 0, UNLIMITED, UNLIMITED, Compaction.OFF);
    }

    public LogPolicy withSegmentMs(long ms) {
        return new LogPolicy(segmentBytes, ms, segmentJitterMs, retentionMs, retentionBytes, compaction);
    }

    public LogPolicy withRetention(long ms, long bytes) {
        return new LogPolicy(segmentBytes, segmentMs, segmentJitterMs, ms, bytes, compaction);
    }

    public LogPolicy withCompaction(Compaction other) {
        return new LogPolicy(segmentBytes, segmentMs, segmentJitterMs, retentionMs, retentionBytes, other);
    }

    public boolean compacts() {
        return compaction.enabled();
    }
}
