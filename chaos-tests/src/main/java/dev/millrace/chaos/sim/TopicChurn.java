package dev.millrace.chaos.sim;

import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import java.util.Map;
import java.util.TreeMap;

/** Creates and deletes topics during faults, and holds the cluster to its answers. */
final class TopicChurn {
    private static final long TIMEOUT_MS = 3_000;

    private final SimulatedCluster cluster;
    /** Whether each topic must exist. One whose last call has no certain outcome is left out. */
    private final Map<String, Boolean> promised = new TreeMap<>();

    private int created;

    TopicChurn(SimulatedCluster cluster) {
        this.cluster = cluster;
    }

    void createOrDelete() {
        cluster.anyBroker().ifPresent(node -> {
            ClusterAdmin admin = node.service().admin();
            String doomed = "churn-" + cluster.simulation().random().nextInt(created + 1);
            if (promised.remove(doomed, true)) {
                node.machine()
                        .loop()
                        .execute(() -> admin.deleteTopic(doomed, TIMEOUT_MS, answer -> note(doomed, false, answer)));
            } else {
                NewTopic topic = NewTopic.withDefaults("churn-" + created++);
                node.machine()
                        .loop()
                        .execute(() -> admin.createTopic(
                                topic, false, TIMEOUT_MS, answer -> note(topic.name(), true, answer)));
            }
        });
    }

    private void note(String name, boolean exists, Result<?> answer) {
        if (answer.isOk()) {
            promised.put(name, exists);
        } else if (answer.failure().code() == ErrorCode.TOPIC_EXISTS) {
            throw new AssertionError("the one call to create " + name + " took effect twice: " + answer.failure());
        }
    }

    void check() {
        promised.forEach((name, exists) -> {
            if (exists != (cluster.image().topic(name) != null)) {
                throw new AssertionError(name + (exists ? " was created, and is gone" : " was deleted, and is back"));
            }
        });
    }
}
