package dev.millrace.metadata.controller;

import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.TopicOutcome;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * Creates the offsets topic, and adds replicas as brokers join. No controller can know how many brokers are still to
 * come, so a small cluster gets the topic at once, and a large one does not keep the replicas that it could have at first.
 */
final class OffsetsTopicDecisions {
    /** Its segments roll hourly at the latest, so that a quiet one is compacted too. */
    private static final long SEGMENT_MS = TimeUnit.HOURS.toMillis(1);

    /** A coordinator whose newest records were compacted before it had applied them would have to load all anew. */
    private static final long MIN_COMPACTION_LAG_MS = 1000;

    private OffsetsTopicDecisions() {}

    /** Given enough brokers. */
    static int fullReplicationFactor(ClusterState state) {
        ClusterSettings settings = state.image().settings();
        int usual = Math.max(
                NewTopic.USUAL_REPLICATION_FACTOR,
                settings.agreed(Settings.DEFAULT_REPLICAS).orElse(0));
        return settings.agreed(Settings.OFFSETS_REPLICAS).orElse(usual);
    }

    /** A replication factor that was asked for is met from the start, or the topic is refused. */
    static Result<TopicOutcome> create(Draft draft, UUID id) {
        ClusterSettings settings = draft.image().settings();
        int partitions = settings.agreed(Settings.OFFSETS_PARTITIONS).orElseGet(Settings.OFFSETS_PARTITIONS::byDefault);
        int replicationFactor =
                settings.agreed(Settings.OFFSETS_REPLICAS).orElseGet(() -> possibleReplicationFactor(draft.state()));
        int segmentBytes =
                settings.agreed(Settings.OFFSETS_SEGMENT_BYTES).orElseGet(Settings.OFFSETS_SEGMENT_BYTES::byDefault);
        Map<String, String> own = SettingRules.INTERNAL_SETTINGS
                .plus(Settings.SEGMENT_BYTES.key(), Integer.toString(segmentBytes))
                .plus(Settings.SEGMENT_MS.key(), Long.toString(SEGMENT_MS))
                .plus(Settings.MIN_COMPACTION_LAG_MS.key(), Long.toString(MIN_COMPACTION_LAG_MS));
        return new Assignments(draft.state(), List.of())
                .upTo(partitions, replicationFactor, List.of())
                .flatMap(assignment -> TopicDecisions.create(draft, id, TopicNames.OFFSETS, own, assignment));
    }

    /**
     * Gives every partition one more replica, if it should have one. That raises the minimum ISR at times, so it waits
     * until a broker is active to take each, and a leader is there to fill it.
     */
    static void addReplicas(Draft draft, Topic topic) {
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

    private static int possibleReplicationFactor(ClusterState state) {
        return Math.min(fullReplicationFactor(state), state.image().brokers().size());
    }

    private static boolean canTakeReplica(ClusterState state, PartitionState partition) {
        return partition.leader() != PartitionState.NO_LEADER
                && state.image().brokers().keySet().stream()
                        .anyMatch(nodeId ->
                                state.isHealthy(nodeId) && !partition.replicas().contains(nodeId));
    }
}
