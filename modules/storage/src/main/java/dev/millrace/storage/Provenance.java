package dev.millrace.storage;

/**
 * How far compaction had got in the log that a copy was read from.
 *
 * @param highWatermark what its cleaner has removed gave way to records below this
 * @param committedLeaderEpoch that of the offset just below the high watermark
 */
public record Provenance(long cleanedEnd, long removalBound, long highWatermark, int committedLeaderEpoch) {
    static Provenance of(Log log) {
        long highWatermark = log.highWatermark();
        return new Provenance(
                log.cleanedEnd(), log.removalBound(), highWatermark, log.leaderEpochAt(highWatermark - 1));
    }

    /** The log holds no value that a tombstone below this offset has deleted. */
    long purgedEnd() {
        return Math.max(cleanedEnd, removalBound);
    }

    /** Whether the other log has every record that one of this log's may have given way to. */
    boolean isCoveredBy(Log other) {
        return highWatermark <= other.start()
                || (highWatermark <= other.end() && other.leaderEpochAt(highWatermark - 1) == committedLeaderEpoch);
    }
}
