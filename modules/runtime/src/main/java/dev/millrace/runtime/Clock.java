package dev.millrace.runtime;

/** Time. Callable from any thread. */
public interface Clock {
    /** Monotonic, from an arbitrary origin. */
    long nanos();

    /** Milliseconds since 1970. It can jump, so nothing is timed with it. */
    long wallTimeMs();

    /** Monotonic, from an arbitrary origin. */
    default long nowMs() {
        return Math.floorDiv(nanos(), 1_000_000);
    }
}
