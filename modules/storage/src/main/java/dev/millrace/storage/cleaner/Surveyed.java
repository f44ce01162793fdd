package dev.millrace.storage.cleaner;

import dev.millrace.storage.SegmentSummary;

/**
 * What a pass has learned of one segment.
 *
 * @param firstOffset its base, or the log's start: the pass reads from the batch that holds this offset
 * @param firstNumber that batch's, for {@link Marks}
 * @param drops how many of its records go. An old tombstone that is superseded too counts twice
 * @param changes whether any record or batch is marked
 */
record Surveyed(SegmentSummary summary, long firstOffset, long firstNumber, long records, long drops, boolean changes) {
    /** If its records were all of one size. */
    long expectedBytes() {
        double keptShare = records == 0 ? 1 : Math.max(0, 1 - (double) drops / records);
        return (long) (summary.lengthBytes() * keptShare);
    }
}
