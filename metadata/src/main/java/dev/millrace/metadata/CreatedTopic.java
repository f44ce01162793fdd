package dev.millrace.metadata;

import java.util.UUID;

/** What was created, or would have been. */
public record CreatedTopic(UUID id, int partitions, int replicationFactor, TopicSettings settings) {}
