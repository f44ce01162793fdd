package dev.millrace.metadata.controller;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.IsrChange;
import dev.millrace.proto.peer.IsrRefusals;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Changes of ISR, by compare-and-set on the partition epoch. A leader stops waiting for a member once it hears a
 * refusal, so a proposal is refused only if no copy of it, however late, can ever be committed.
 */
final class IsrDecisions {
    private final LeaderDecisions leaders;

    IsrDecisions(LeaderDecisions leaders) {
        this.leaders = leaders;
    }

    IsrRefusals change(Draft draft, int nodeId, ChangeIsrs request) {
        IsrRefusals.Builder refusals = IsrRefusals.newBuilder();
        for (int i = 0; i < request.getChangesCount(); i++) {
            Optional<Failure> refusal = decide(draft, nodeId, request.getBrokerEpoch(), request.getChanges(i));
            if (refusal.isPresent()) {
                refusals.putFailures(i, refusal.get().toProto());
            }
        }
        return refusals.build();
    }

    private Optional<Failure> decide(Draft draft, int nodeId, long brokerEpoch, IsrChange change) {
        PartitionId id = PartitionId.of(change.getPartition());
        PartitionState partition = draft.image().partition(id);
        if (partition == null || partition.partitionEpoch() != change.getPartitionEpoch()) {
            // An earlier copy of this very proposal may have been taken. The leader's image will tell it.
            return Optional.empty();
        }
        Optional<Failure> refusal = judge(draft, id, nodeId, brokerEpoch, change);
        if (refusal.isEmpty()) {
            draft.change(
                    id,
                    ReplicaSets.withIsr(partition, change.getBrokerEpochsMap().keySet(), draft.minIsr(id)));
            leaders.review(draft, id);
        } else if (refusal.get().code() == ErrorCode.INELIGIBLE_REPLICA) {
            // The member may become active before a late copy arrives: only a new partition epoch shuts that out.
            draft.change(id, partition);
        }
        return refusal;
    }

    private static Optional<Failure> judge(
            Draft draft, PartitionId id, int nodeId, long brokerEpoch, IsrChange change) {
        ClusterState state = draft.state();
        PartitionState partition = draft.partition(id);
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
                .filter(member -> !mayBelong(draft, id, member.getKey(), member.getValue()))
                .findFirst()
                .map(member -> ErrorCode.INELIGIBLE_REPLICA.because("Broker " + member.getKey()
                        + " is not active and healthy under broker epoch " + member.getValue()));
    }

    private static boolean mayBelong(Draft draft, PartitionId id, int nodeId, long brokerEpoch) {
        List<Integer> isr = draft.partition(id).isr();
        boolean isCurrent = draft.state().isCurrentRun(nodeId, brokerEpoch);
        if (isr.contains(nodeId)) {
            return brokerEpoch == BrokerSession.NO_EPOCH || isCurrent;
        }
        Registration member = draft.image().broker(nodeId);
        return isCurrent && member != null && member.mayJoinIsr(isr.size() < draft.minIsr(id));
    }
}
