package dev.millrace.storage.cleaner;

/**
 * Keeps the cleaner to its rate. Unless that is unlimited, the cleaner also rests for as long as it works, which leaves
 * half of a slow disk or of a busy core to others, whatever the rate.
 */
final class Throttle {
    static final long UNLIMITED = Long.MAX_VALUE;

    private static final int MAX_STEP_BYTES = 1 << 20;
    private static final int STEPS_A_SECOND = 16;
    private static final long NANOS_A_MS = 1_000_000;

    /** A disk that has stalled is no reason to stall as long again. */
    private static final long MAX_COURTESY_NANOS = 200 * NANOS_A_MS;

    private final long bytesPerSecond;

    /** Less than a timer can wait for. */
    private long owedNanos;

    Throttle(long bytesPerSecond) {
        this.bytesPerSecond = bytesPerSecond;
    }

    long stepBytes() {
        return Math.max(1, Math.min(MAX_STEP_BYTES, bytesPerSecond / STEPS_A_SECOND));
    }

    /** The rest after a step that moved these bytes in this time. */
    long restMs(long bytes, long tookNanos) {
        if (bytesPerSecond == UNLIMITED) {
            return 0;
        }
        long dueNanos = (long) (bytes * 1e9 / bytesPerSecond);
        owedNanos += Math.max(dueNanos - tookNanos, Math.min(tookNanos, MAX_COURTESY_NANOS));
        long ms = owedNanos / NANOS_A_MS;
        owedNanos %= NANOS_A_MS;
        return ms;
    }
}
