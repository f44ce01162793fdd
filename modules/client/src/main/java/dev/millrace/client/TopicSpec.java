package dev.millrace.client;

import dev.millrace.proto.v1.Assignment;
import dev.millrace.proto.v1.CreateTopicRequest;
import java.util.List;

/** A topic to create. What is not set takes the cluster's default. Immutable: each method returns a changed copy. */
public final class TopicSpec {
    private final CreateTopicRequest request;

    private TopicSpec(CreateTopicRequest.Builder request) {
        this.request = request.build();
    }

    /** The cluster checks the name: up to 249 letters, digits, dots, underscores and hyphens. */
    public static TopicSpec named(String name) {
        return new TopicSpec(CreateTopicRequest.newBuilder().setTopic(name));
    }

    /** It can be raised later, but never lowered. */
    public TopicSpec partitions(int count) {
        Arguments.atLeast("the partition count", count, 1);
        return new TopicSpec(request.toBuilder().setPartitionCount(count));
    }

    /** At most the number of brokers. */
    public TopicSpec replicationFactor(int replicas) {
        Arguments.atLeast("the replication factor", replicas, 1);
        return new TopicSpec(request.toBuilder().setReplicationFactor(replicas));
    }

    /** In place of the two counts: for each partition its replicas' node ids, the preferred leader first. */
    public TopicSpec assignments(List<List<Integer>> replicas) {
        var changed = request.toBuilder().clearAssignments();
        replicas.forEach(
                nodeIds -> changed.addAssignments(Assignment.newBuilder().addAllReplicas(nodeIds)));
        return new TopicSpec(changed);
    }

    /** A topic setting, such as {@code min.insync.replicas}. The cluster checks it. */
    public TopicSpec setting(String name, String value) {
        return new TopicSpec(request.toBuilder().putSettings(name, value));
    }

    CreateTopicRequest request() {
        return request;
    }
}
