package dev.millrace.storage.cleaner;

import dev.millrace.storage.LogPolicy;
import dev.millrace.storage.SegmentSummary;
import java.util.List;

/**
 * What is fixed when a pass begins.
 *
 * @param segments the log's first ones; never none
 * @param secret seeds the hashes of keys
 */
record Scope(
        List<SegmentSummary> segments,
        long start,
        LogPolicy policy,
        TombstoneRule tombstones,
        Memory memory,
        long secret) {
    long end() {
        return segments.get(segments.size() - 1).endOffset();
    }
}
