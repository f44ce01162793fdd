package dev.millrace.client;

import dev.millrace.records.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A record to send. Its arrays are read during {@link Producer#send}, and may be used again once that returns.
 *
 * @param topic its name
 * @param partition an index, or {@link #ANY_PARTITION}
 * @param timestampMs in milliseconds since 1970, or {@link #NOW}
 * @param key null for none, which differs from empty
 * @param value likewise
 * @param headers kept in this order; names may repeat
 */
@SuppressWarnings("ArrayRecordComponent") // A copy for each record is too dear. Records are not for comparing.
public record NewRecord(
        String topic,
        int partition,
        long timestampMs,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<Header> headers) {
    /** A key chooses the partition as in Kafka's Java client; without one, records fill a batch at a time. */
    public static final int ANY_PARTITION = -1;

    /** The time of the call to {@code send}. */
    public static final long NOW = -1;

    /** Throws {@link IllegalArgumentException} for a partition or a timestamp below -1. */
    public NewRecord {
        Objects.requireNonNull(topic, "topic");
        Arguments.atLeast("the partition", partition, ANY_PARTITION);
        Arguments.atLeast("the timestamp", timestampMs, NOW);
        headers = List.copyOf(headers);
    }

    /** A key or value may be null, which differs from empty. */
    public static NewRecord of(String topic, byte @Nullable [] key, byte @Nullable [] value) {
        return new NewRecord(topic, ANY_PARTITION, NOW, key, value, List.of());
    }

    /** For this partition, whatever its key. */
    public NewRecord withPartition(int index) {
        return new NewRecord(topic, index, timestampMs, key, value, headers);
    }

    /** With this time, unless the topic stamps records as it appends them. */
    public NewRecord withTimestampMs(long timeMs) {
        return new NewRecord(topic, partition, timeMs, key, value, headers);
    }

    /** With one more header. Names may repeat. */
    public NewRecord withHeader(String name, byte @Nullable [] headerValue) {
        List<Header> more = new ArrayList<>(headers);
        more.add(new Header(name, headerValue));
        return new NewRecord(topic, partition, timestampMs, key, value, more);
    }
}
