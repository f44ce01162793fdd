package dev.millrace.storage.cleaner;

/** Wall times at which something is due. Settings give the largest long for "never", so sums must not overflow. */
final class Times {
    static final long AT_ONCE = 0;
    static final long NEVER = Long.MAX_VALUE;

    private Times() {}

    static long plus(long timeMs, long delayMs) {
        long sum = Math.max(AT_ONCE, timeMs) + delayMs;
        return sum < 0 ? NEVER : sum;
    }
}
