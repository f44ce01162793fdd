package dev.millrace.client;

import java.util.OptionalLong;

/**
 * Where a record was written. Only with {@link Acks#ALL} is it sure to stay there.
 *
 * @param partition the one that was named or chosen
 * @param offset the record's own
 * @param appendTimeMs the timestamp that readers see in place of the record's own, if its topic uses {@code
 *     LogAppendTime}; in milliseconds since 1970
 */
public record Receipt(TopicPartition partition, long offset, OptionalLong appendTimeMs) {
    /** For a record that keeps its own timestamp. */
    public Receipt(TopicPartition partition, long offset) {
        this(partition, offset, OptionalLong.empty());
    }
}
