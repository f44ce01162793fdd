package dev.millrace.client;

import java.time.Duration;

/** Checks that name the setting and its range. */
final class Arguments {
    private static final Duration LONGEST = Duration.ofDays(365);

    private Arguments() {}

    static void atLeast(String name, long value, long least) {
        if (value < least) {
            throw new IllegalArgumentException(name + " must be at least " + least + ", not " + value);
        }
    }

    static int within(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(name + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }

    /** Anything longer than a year counts as a year, so that sums of times do not overflow. */
    static long millis(String name, Duration value, long leastMs) {
        if (value.compareTo(Duration.ofMillis(leastMs)) < 0) {
            throw new IllegalArgumentException(name + " must be at least " + leastMs + " ms, not " + value);
        }
        return (value.compareTo(LONGEST) > 0 ? LONGEST : value).toMillis();
    }
}
