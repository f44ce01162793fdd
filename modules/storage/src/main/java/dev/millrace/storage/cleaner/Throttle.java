package dev.millrace.storage.cleaner;

/**
 * Keeps the cleaner to its rate. Unless that is unlimited, the cleaner also rests for as long as it works, which leaves
 * half of a slow disk or of a busy core to others, whatever the rate. At {@link CleanerSettings#AS_NEEDED}, writes
 * to compacted logs earn it work that needs no rest at all: otherwise they could outrun it, and fill the disk.
 */
final class Throttle {
    static final long UNLIMITED = Long.MAX_VALUE;
    static final long GENTLE_BYTES_PER_SECOND = 64 << 20;

    /** A pass moves about three times what it covers, of which half is new by default. The rest is for catching up. */
    private static final int EARNED_PER_APPENDED = 8;

    /** What is earned while there is nothing to do must not add up to a long burst. */
    private static final long MAX_EARNED_BYTES = 16 << 20;

    private static final int MAX_STEP_BYTES = 1 << 20;
    private static final int STEPS_A_SECOND = 16;
    private static final long NANOS_A_MS = 1_000_000;

    /** A disk that has stalled is no reason to stall as long again. */
    private static final long MAX_COURTESY_NANOS = 200 * NANOS_A_MS;

    private final long bytesPerSecond;
    private final boolean followsWrites;
    private long earnedBytes;

    /** Less than a timer can wait for. */
    private long owedNanos;

    Throttle(long bytesPerSecond) {
        this.followsWrites = bytesPerSecond == CleanerSettings.AS_NEEDED;
        this.bytesPerSecond = followsWrites ? GENTLE_BYTES_PER_SECOND : bytesPerSecond;
    }

    /** The rate that can be counted on: the disk may not reach a higher one than the gentle. */
    long sureBytesPerSecond() {
        return Math.min(bytesPerSecond, GENTLE_BYTES_PER_SECOND);
    }

    void onAppended(long bytes) {
        if (followsWrites) {
            earnedBytes = Math.min(MAX_EARNED_BYTES, earnedBytes + EARNED_PER_APPENDED * bytes);
        }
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
        long restNanos = Math.max(dueNanos - tookNanos, Math.min(tookNanos, MAX_COURTESY_NANOS));
        long freeBytes = Math.min(earnedBytes, bytes);
        earnedBytes -= freeBytes;
        owedNanos += freeBytes == 0 ? restNanos : restNanos * (bytes - freeBytes) / bytes;
        long ms = owedNanos / NANOS_A_MS;
        owedNanos %= NANOS_A_MS;
        return ms;
    }
}
