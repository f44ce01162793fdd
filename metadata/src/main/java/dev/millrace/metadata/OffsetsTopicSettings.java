package dev.millrace.metadata;

/**
 * The size of the topic that holds groups and their offsets.
 *
 * @param partitions counts only when the topic is created, since it decides where each group lives
 * @param replicationFactor or {@link NewTopic#DEFAULT}: one replica for each broker, up to 3 or a higher default
 */
public record OffsetsTopicSettings(int partitions, int replicationFactor) {
    public static final int PARTITIONS_MAX = 1000;
    public static final OffsetsTopicSettings DEFAULTS = new OffsetsTopicSettings(16, NewTopic.DEFAULT);
}
