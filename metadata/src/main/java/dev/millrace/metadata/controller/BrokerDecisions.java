package dev.millrace.metadata.controller;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.controller.Election.Winner;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Protos;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.peer.RegisterBroker;
import java.util.List;

/** Brokers coming and going, and what that does to their partitions. Each costs only that broker's partitions. */
final class BrokerDecisions {
    /** What an event does to the replica sets of one of a broker's partitions. */
    private interface Revision {
        PartitionState apply(PartitionState partition, int nodeId, int minIsr);
    }

    private static final Winner NOBODY =
            new Winner(PartitionState.NO_LEADER, ElectionReason.ELECTION_REASON_UNSPECIFIED);

    private final LogReports reports;

    BrokerDecisions(LogReports reports) {
        this.reports = reports;
    }

    /**
     * Answers with the run's broker epoch. A new run starts fenced, which ends all that the last one led.
     *
     * @param leaseIsLive whether the run that is registered under this node id may still be there
     */
    Result<Long> register(Draft draft, int nodeId, RegisterBroker request, boolean leaseIsLive) {
        long known =
                draft.state().brokerEpoch(nodeId, Protos.decode(request.getRun().getRunId()));
        if (known != BrokerSession.NO_EPOCH) {
            return Result.ok(known);
        }
        Registration last = draft.image().broker(nodeId);
        Revision revision = request.getStoppedCleanly() ? ReplicaSets::withAbsent : ReplicaSets::withCrashed;
        // The same folder means that the last run is over, since a folder is locked while in use.
        if (last != null
                && !last.storageId().equals(Protos.decode(request.getRun().getStorageId()))) {
            if (leaseIsLive) {
                return ErrorCode.DUPLICATE_BROKER
                        .because("Node id " + nodeId + " belongs to a live broker with another data folder ("
                                + last.storageId() + "); stop that one, or give this one another node.id")
                        .asResult();
            }
            revision = ReplicaSets::withWiped;
        }
        long brokerEpoch = last == null ? 1 : last.brokerEpoch() + 1;
        draft.add(Records.brokerRegistered(nodeId, brokerEpoch, request.getRun(), Standing.FENCED));
        revise(draft, nodeId, revision);
        return Result.ok(brokerEpoch);
    }

    void activate(Draft draft, int nodeId) {
        draft.add(Records.standingChanged(nodeId, Standing.ACTIVE));
        draft.state().index().holdings(nodeId).partitions().forEach(id -> electIfLeaderless(draft, id));
    }

    /** Until it is fenced, the broker goes on leading where it is the whole ISR. */
    void beginStop(Draft draft, int nodeId) {
        draft.add(Records.standingChanged(nodeId, Standing.STOPPING));
        revise(draft, nodeId, (p, id, minIsr) -> p.isr().size() == 1 ? p : ReplicaSets.withAbsent(p, id, minIsr));
    }

    void fence(Draft draft, int nodeId) {
        draft.add(Records.standingChanged(nodeId, Standing.FENCED));
        revise(draft, nodeId, ReplicaSets::withAbsent);
    }

    void electIfLeaderless(Draft draft, PartitionId id) {
        PartitionState partition = draft.image().partition(id);
        if (partition != null) {
            settle(draft, id, partition);
        }
    }

    private void revise(Draft draft, int nodeId, Revision revision) {
        for (PartitionId id : draft.state().index().holdings(nodeId).partitions()) {
            settle(draft, id, revision.apply(draft.partition(id), nodeId, draft.minIsr(id)));
        }
    }

    /** Records the new replica sets, if they are new, with an election if the leader is not among the ISR. */
    private void settle(Draft draft, PartitionId id, PartitionState sets) {
        boolean revised = !sets.equals(draft.partition(id));
        if (sets.isr().contains(sets.leader())) {
            if (revised) {
                draft.change(id, sets);
            }
            return;
        }
        ClusterState state = draft.state();
        boolean synced = draft.topic(id).settings().isSynced();
        Winner winner = Election.hold(sets, synced, state::isActive, reports.evidence(state, id))
                .orElse(NOBODY);
        int leader = winner.nodeId();
        if (leader != PartitionState.NO_LEADER && !sets.isr().contains(leader)) {
            draft.change(id, ReplicaSets.withIsr(sets, List.of(leader), draft.minIsr(id)), leader, winner.reason());
        } else if (revised) {
            draft.change(id, sets, leader, winner.reason());
        }
    }
}
