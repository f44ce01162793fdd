package dev.millrace.metadata.controller;

import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.TopicOutcome;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.pcollections.TreePMap;

/**
 * Creates the offsets topic, and adds replicas as brokers join. No controller can know how many brokers are still to
 * come, so a small cluster gets the topic at once, and a large one does not keep the replicas that it could have at first.
 */
final class OffsetsTopicDecisions {
    private final ControllerSettings settings;

    OffsetsTopicDecisions(ControllerSettings settings) {
        this.settings = settings;
    }

    /** Given enough brokers. */
    int fullReplicationFactor() {
        int given = settings.offsetsTopic().replicationFactor();
        return given != NewTopic.DEFAULT
                ? given
                : Math.max(NewTopic.USUAL_REPLICATION_FACTOR, settings.defaultReplicationFactor());
    }

    /** A replication factor that was asked for is met from the start, or the topic is refused. */
    Result<TopicOutcome> create(Draft draft, UUID id) {
        int given = settings.offsetsTopic().replicationFactor();
        int replicationFactor = given != NewTopic.DEFAULT ? given : possibleReplicationFactor(draft.state());
        Map<String, String> own =
                TreePMap.from(settings.offsetsTopic().settings()).plusAll(SettingRules.INTERNAL_SETTINGS);
        return new Assignments(draft.state(), List.of())
                .upTo(settings.offsetsTopic().partitions(), replicationFactor, List.of())
                .flatMap(assignment -> TopicDecisions.create(draft, id, TopicNames.OFFSETS, own, assignment));
    }

    /**
     * Gives every partition one more replica, if it should have one. That raises the minimum ISR at times, so it waits
     * until a broker is active to take each, and a leader is there to fill it.
     */
    void addReplicas(Draft draft, Topic topic) {
        ClusterState state = draft.state();
        if (topic.partitions().get(0).replicas().size() >= possibleReplicationFactor(state)
                || !topic.partitions().stream().allMatch(partition -> canTakeReplica(state, partition))) {
            return;
        }
        Placement placement = new Placement(state, topic.partitions());
        for (int index = 0; index < topic.partitions().size(); index++) {
            draft.reassign(
                    new PartitionId(topic.id(), index),
                    placement.withOneMore(topic.partitions().get(index).replicas()));
        }
    }

    private int possibleReplicationFactor(ClusterState state) {
        return Math.min(fullReplicationFactor(), state.image().brokers().size());
    }

    private static boolean canTakeReplica(ClusterState state, PartitionState partition) {
        return partition.leader() != PartitionState.NO_LEADER
                && state.image().brokers().keySet().stream()
                        .anyMatch(nodeId ->
                                state.isHealthy(nodeId) && !partition.replicas().contains(nodeId));
    }
}
