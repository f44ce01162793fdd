package dev.millrace.metadata.controller;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.IsrChange;
import dev.millrace.proto.peer.IsrRefusals;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Changes of ISR, by compare-and-set on the partition epoch. A leader stops waiting for a member once it hears a
 * refusal, so a proposal is refused only if no copy of it, however late, can ever be committed.
 */
final class IsrDecisions {
    private IsrDecisions() {}

    static IsrRefusals change(Draft draft, int nodeId, ChangeIsrs request) {
        IsrRefusals.Builder refusals = IsrRefusals.newBuilder();
        for (int i = 0; i < request.getChangesCount(); i++) {
            Optional<Failure> refusal = decide(draft, nodeId, request.getBrokerEpoch(), request.getChanges(i));
            if (refusal.isPresent()) {
                refusals.putFailures(i, refusal.get().toProto());
            }
        }
        return refusals.build();
    }

    /**
     * The partitions that start to commit again under new cluster defaults, each with the sets that it must have by
     * then: nobody outside the ISR can be relied on any longer.
     */
    static Map<PartitionId, PartitionState> thawedBy(Map<String, String> defaults, ClusterState state) {
        Map<PartitionId, PartitionState> thawed = new LinkedHashMap<>();
        for (Topic topic : state.image().topics()) {
            TopicSettings settings = new TopicSettings(topic.settings().given(), defaults);
            int index = 0;
            for (PartitionState p : topic.partitions()) {
                PartitionState sets = ReplicaSets.withIsr(
                        p, p.isr(), settings.minInSyncReplicas(p.replicas().size()));
                if (!sets.equals(p)) {
                    thawed.put(new PartitionId(topic.id(), index), sets);
                }
                index++;
            }
        }
        return thawed;
    }

    private static Optional<Failure> decide(Draft draft, int nodeId, long brokerEpoch, IsrChange change) {
        PartitionId id = PartitionId.of(change.getPartition());
        PartitionState partition = draft.image().partition(id);
        if (partition == null || partition.partitionEpoch() != change.getPartitionEpoch()) {
            // An earlier copy of this very proposal may have been taken. The leader's image will tell it.
            return Optional.empty();
        }
        Optional<Failure> refusal = judge(draft.state(), partition, nodeId, brokerEpoch, change);
        if (refusal.isEmpty()) {
            draft.change(
                    id,
                    ReplicaSets.withIsr(partition, change.getBrokerEpochsMap().keySet(), draft.minIsr(id)));
        } else if (refusal.get().code() == ErrorCode.INELIGIBLE_REPLICA) {
            // The member may become active before a late copy arrives: only a new partition epoch shuts that out.
            draft.change(id, partition);
        }
        return refusal;
    }

    private static Optional<Failure> judge(
            ClusterState state, PartitionState partition, int nodeId, long brokerEpoch, IsrChange change) {
        if (!state.isCurrentRun(nodeId, brokerEpoch)) {
            return Optional.of(ErrorCode.STALE_BROKER_EPOCH.because(
                    "Broker " + nodeId + " is not registered under broker epoch " + brokerEpoch));
        }
        if (partition.leader() != nodeId || partition.leaderEpoch() != change.getLeaderEpoch()) {
            return Optional.of(ErrorCode.FENCED_LEADER_EPOCH.because(
                    "The leader is " + partition.leader() + ", in leader epoch " + partition.leaderEpoch()));
        }
        Set<Integer> members = change.getBrokerEpochsMap().keySet();
        if (!members.contains(nodeId) || !partition.replicas().containsAll(members)) {
            return Optional.of(ErrorCode.INVALID_REQUEST.because(
                    "An ISR holds the leader, and only replicas from " + partition.replicas()));
        }
        return change.getBrokerEpochsMap().entrySet().stream()
                .filter(member -> !mayBelong(state, partition, member.getKey(), member.getValue()))
                .findFirst()
                .map(member -> ErrorCode.INELIGIBLE_REPLICA.because(
                        "Broker " + member.getKey() + " is not active under broker epoch " + member.getValue()));
    }

    private static boolean mayBelong(ClusterState state, PartitionState partition, int nodeId, long brokerEpoch) {
        if (partition.isr().contains(nodeId)) {
            return brokerEpoch == BrokerSession.NO_EPOCH || state.isCurrentRun(nodeId, brokerEpoch);
        }
        return state.isActive(nodeId) && state.isCurrentRun(nodeId, brokerEpoch);
    }
}
