package dev.millrace.chaos.sim;

import com.google.protobuf.ByteString;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Requires that the replicas of the offsets topic come to the same entries in their key-value stores. */
final class StoreAudit {
    private final SimulatedCluster cluster;

    StoreAudit(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    void run() {
        Topic offsets = Objects.requireNonNull(cluster.image().topic(TopicNames.OFFSETS));
        int replicas = offsets.partitions().get(0).replicas().size();
        cluster.await("every entry of a store to be in " + replicas + " stores", () -> {
            Map<Map.Entry<ByteString, ByteString>, Integer> copies = new HashMap<>();
            cluster.brokers().forEach(node -> entries(node).forEach(entry -> copies.merge(entry, 1, Integer::sum)));
            return copies.values().stream().allMatch(count -> count >= replicas);
        });
    }

    /** A node finds a damaged store only when it uses it, as it does when it starts. */
    private static List<Map.Entry<ByteString, ByteString>> entries(SimulatedNode node) {
        try {
            return node.stores().entries();
        } catch (IOException damaged) {
            node.start();
            return List.of();
        }
    }
}
