package dev.millrace.client;

import java.util.Objects;

/**
 * A partition of the topic that now has this name. It does not tell a topic from an earlier one of the same name.
 *
 * @param topic the name
 * @param index counts from 0
 */
public record TopicPartition(String topic, int index) {
    /** Throws {@link IllegalArgumentException} for a negative index. Nothing checks that the partition exists. */
    public TopicPartition {
        Objects.requireNonNull(topic, "topic");
        Arguments.atLeast("the partition", index, 0);
    }

    @Override
    public String toString() {
        return topic + "-" + index;
    }
}
