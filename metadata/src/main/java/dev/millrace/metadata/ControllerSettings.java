package dev.millrace.metadata;

import dev.millrace.metadata.settings.Settings;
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
    public static final ControllerSettings DEFAULTS = new ControllerSettings(
            Settings.BROKER_HEARTBEAT_MS.byDefault(),
            Settings.BROKER_SESSION_MS.byDefault(),
            Settings.DEFAULT_PARTITIONS.byDefault(),
            NewTopic.DEFAULT,
            Map.of(),
            Settings.REBALANCE_SECONDS.byDefault() * 1000,
            OffsetsTopicSettings.DEFAULTS);
}
