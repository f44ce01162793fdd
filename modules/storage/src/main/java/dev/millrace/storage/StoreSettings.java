package dev.millrace.storage;

/**
 * The sizes of a store.
 *
 * @param journalBytes the preallocated journal, which bounds the work of recovery
 * @param cacheBytes memory for recent batches, written to segments or not
 * @param segmentBytes where a segment rolls, unless its log says otherwise
 * @param checkpointIntervalMs the longest that an append waits to reach a synced segment
 * @param scrubBytesPerSecond how fast stored data is read back in search of damage; 0 for not at all
 * @param scrubRestMs the pause between two passes of the scrub, which keeps a small store from being read over and over
 * @param bypassBytes batches of this size and above skip the journal even while the disk is idle
 */
public record StoreSettings(
        int journalBytes,
        int cacheBytes,
        long segmentBytes,
        long checkpointIntervalMs,
        long scrubBytesPerSecond,
        long scrubRestMs,
        int bypassBytes) {
    public static final StoreSettings DEFAULTS =
            new StoreSettings(128 << 20, 96 << 20, 1L << 30, 30_000, 4 << 20, 3_600_000);

    /** With a bypass for the batches that no frame of the journal can hold. */
    public StoreSettings(
            int journalBytes,
            int cacheBytes,
            long segmentBytes,
            long checkpointIntervalMs,
            long scrubBytesPerSecond,
            long scrubRestMs) {
        this(
                journalBytes,
                cacheBytes,
                segmentBytes,
                checkpointIntervalMs,
                scrubBytesPerSecond,
                scrubRestMs,
                FrameFormat.MAX_FRAME_BYTES);
    }

    /** With a scrub that rests for one checkpoint interval. */
    public StoreSettings(
            int journalBytes, int cacheBytes, long segmentBytes, long checkpointIntervalMs, long scrubBytesPerSecond) {
        this(journalBytes, cacheBytes, segmentBytes, checkpointIntervalMs, scrubBytesPerSecond, checkpointIntervalMs);
    }

    public StoreSettings withBypassBytes(int bytes) {
        return new StoreSettings(
                journalBytes, cacheBytes, segmentBytes, checkpointIntervalMs, scrubBytesPerSecond, scrubRestMs, bytes);
    }
}
