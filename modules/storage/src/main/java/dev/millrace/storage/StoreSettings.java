package dev.millrace.storage;

/**
 * The sizes of a store.
 *
 * @param journalBytes the preallocated journal, which bounds the work of recovery
 * @param cacheBytes memory for recent batches, written to segments or not
 * @param segmentBytes where a segment rolls, unless its log says otherwise
 * @param checkpointIntervalMs the longest that an append waits to reach a synced segment
 */
public record StoreSettings(int journalBytes, int cacheBytes, long segmentBytes, long checkpointIntervalMs) {
    public static final StoreSettings DEFAULTS = new StoreSettings(128 << 20, 96 << 20, 1L << 30, 30_000);
}
