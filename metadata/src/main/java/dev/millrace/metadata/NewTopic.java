package dev.millrace.metadata;

import java.util.List;
import java.util.Map;

/**
 * A topic to create: with {@code assignment}, each partition's replicas; or else with counts.
 *
 * @param partitions or {@link #DEFAULT}
 * @param replicationFactor or {@link #DEFAULT}
 */
public record NewTopic(
        String name,
        int partitions,
        int replicationFactor,
        List<List<Integer>> assignment,
        Map<String, String> settings) {
    public static final int DEFAULT = -1;
    public static final int USUAL_REPLICATION_FACTOR = 3;

    /** What a topic gets in a cluster of this size, where no setting says. */
    public static int usualReplicationFactor(int brokers) {
        return Math.max(1, Math.min(USUAL_REPLICATION_FACTOR, brokers));
    }

    public static NewTopic withDefaults(String name) {
        return new NewTopic(name, DEFAULT, DEFAULT, List.of(), Map.of());
    }
}
