package dev.millrace.storage.cleaner;

/**
 * What a node's cleaner may use.
 *
 * @param bytesPerSecond reads and writes together, scratch files included
 * @param memoryBytes heap for the keys of all the passes that run; more keys than fit go to scratch files
 * @param backoffMs the least rest between two passes over one log
 */
public record CleanerSettings(boolean enabled, long bytesPerSecond, long memoryBytes, long backoffMs) {
    public static final CleanerSettings DEFAULTS = new CleanerSettings(true, 64 << 20, 64 << 20, 1_000);
}
