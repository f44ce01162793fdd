package dev.millrace.metadata.controller;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.state.Protos;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.RegisterBroker;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Brokers coming and going, and what that does to their partitions. Each costs only that broker's partitions. */
final class BrokerDecisions {
    /** What an event does to the replica sets of one of a broker's partitions. */
    private interface Revision {
        PartitionState apply(PartitionState partition, int nodeId, int minIsr);
    }

    private final LeaderDecisions leaders;
    private final SettingDecisions settings;

    BrokerDecisions(LeaderDecisions leaders, SettingDecisions settings) {
        this.settings = settings;
        this.leaders = leaders;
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
        boolean newFolder = last != null
                && !last.storageId().equals(Protos.decode(request.getRun().getStorageId()));
        // The same folder means that the last run is over, since a folder is locked while in use.
        if (last != null && newFolder && leaseIsLive) {
            return ErrorCode.DUPLICATE_BROKER
                    .because("Node id " + nodeId + " belongs to a live broker with another data folder ("
                            + last.storageId() + "); stop that one, or give this one another node.id")
                    .asResult();
        }
        // The file comes first: a run touches no log until it sees its registration.
        settings.takeFile(draft, nodeId, request.getSettingsMap());
        long brokerEpoch = last == null ? 1 : last.brokerEpoch() + 1;
        draft.add(Records.brokerRegistered(nodeId, brokerEpoch, request.getRun(), Standing.FENCED));
        boolean lostAll = newFolder || request.getLostAllLogs();
        Set<PartitionId> lost =
                request.getLostLogsList().stream().map(PartitionId::of).collect(Collectors.toSet());
        Revision kept = request.getStoppedCleanly() ? ReplicaSets::withAbsent : ReplicaSets::withCrashed;
        reviseEach(draft, nodeId, id -> lostAll || lost.contains(id) ? ReplicaSets::withWiped : kept);
        return Result.ok(brokerEpoch);
    }

    void activate(Draft draft, int nodeId) {
        draft.add(Records.standingChanged(nodeId, Standing.ACTIVE));
        review(draft, nodeId);
    }

    /** An offline disk ends the run's part as a crash would: what it had not synced may never be. */
    void changeDisk(Draft draft, int nodeId, DiskHealth disk) {
        draft.add(Records.diskChanged(nodeId, disk));
        if (disk == DiskHealth.OFFLINE) {
            draft.add(Records.standingChanged(nodeId, Standing.FENCED));
            revise(draft, nodeId, ReplicaSets::withCrashed);
        } else {
            review(draft, nodeId);
        }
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

    private void review(Draft draft, int nodeId) {
        revise(draft, nodeId, (partition, id, minIsr) -> partition);
    }

    private void revise(Draft draft, int nodeId, Revision revision) {
        reviseEach(draft, nodeId, id -> revision);
    }

    private void reviseEach(Draft draft, int nodeId, Function<PartitionId, Revision> revisions) {
        for (PartitionId id : draft.state().index().holdings(nodeId).partitions()) {
            leaders.settle(draft, id, revisions.apply(id).apply(draft.partition(id), nodeId, draft.minIsr(id)));
        }
    }
}
