package dev.millrace.bench;

import dev.millrace.records.Codec;
import java.util.Map;

/**
 * What to measure.
 *
 * @param recordsPerSecond of all producers together; 0 for flat out
 * @param topicSettings for the bench's own topic
 */
public record Plan(
        int recordBytes,
        int partitions,
        int producers,
        long recordsPerSecond,
        Codec codec,
        int warmUpSeconds,
        int seconds,
        Map<String, String> topicSettings) {
    private static final int RECORD_BYTES_MAX = 16 << 20;
    static final int PARTITIONS_MAX = 100_000;
    private static final int PRODUCERS_MAX = 64;
    static final int SECONDS_MAX = 365 * 24 * 3600;

    /** Throws {@link IllegalArgumentException} for a value out of range. */
    public Plan {
        within("The record size", recordBytes, Stamp.BYTES, RECORD_BYTES_MAX);
        within("The partition count", partitions, 1, PARTITIONS_MAX);
        within("The producer count", producers, 1, PRODUCERS_MAX);
        within("The rate", recordsPerSecond, 0, Integer.MAX_VALUE);
        within("The warm-up", warmUpSeconds, 0, SECONDS_MAX);
        within("The duration", seconds, 1, SECONDS_MAX);
    }

    static void within(String what, long value, long least, long most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + " must be from " + least + " to " + most + ", not " + value);
        }
    }
}
