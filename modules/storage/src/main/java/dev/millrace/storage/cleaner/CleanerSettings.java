package dev.millrace.storage.cleaner;

/**
 * What a node's cleaner may use.
 *
 * @param bytesPerSecond reads and writes together, scratch files included; or {@link #AS_NEEDED}
 * @param memoryBytes heap for the keys of all the passes that run; more keys than fit go to scratch files
 * @param backoffMs the least rest between two passes over one log
 */
public record CleanerSettings(boolean enabled, long bytesPerSecond, long memoryBytes, long backoffMs) {
    /** A gentle rate, which rises with the writes to compacted logs so that the cleaner keeps up with them. */
    public static final long AS_NEEDED = 0;

    public static final CleanerSettings DEFAULTS = new CleanerSettings(true, AS_NEEDED, 64 << 20, 1_000);
}
