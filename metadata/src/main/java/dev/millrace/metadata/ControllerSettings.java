package dev.millrace.metadata;

import java.util.Map;

/**
 * What a controller takes from its node's settings.
 *
 * @param leaseMs how long a broker may be silent before it is fenced
 * @param defaultReplicationFactor or {@link NewTopic#DEFAULT}: 3, or the number of brokers in a smaller cluster
 * @param topicDefaults values of topic settings, by their names on a topic; the active controller commits its own
 * @param rebalanceIntervalMs how often leadership is moved back to preferred replicas; 0 for never
 */
public record ControllerSettings(
        long heartbeatMs,
        long leaseMs,
        int defaultPartitions,
        int defaultReplicationFactor,
        Map<String, String> topicDefaults,
        long rebalanceIntervalMs,
        OffsetsTopicSettings offsetsTopic) {
    public static final ControllerSettings DEFAULTS =
            new ControllerSettings(150, 1500, 1, NewTopic.DEFAULT, Map.of(), 30_000, OffsetsTopicSettings.DEFAULTS);
}
