package dev.millrace.client;

import java.util.Objects;

/** A partition of the topic that now has this name. Indexes count from 0. */
public record TopicPartition(String topic, int index) {
    public TopicPartition {
        Objects.requireNonNull(topic, "topic");
        Arguments.atLeast("the partition", index, 0);
    }

    @Override
    public String toString() {
        return topic + "-" + index;
    }
}
