package dev.millrace.metadata.controller;

import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Protos;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.BrokerHeartbeat;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.RegisterBroker;
import dev.millrace.runtime.Peers;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Takes each broker through its standings: registered and fenced, active, stopping, and fenced again. */
final class BrokerCalls {
    /** After this, followers that need a read from that disk in order to catch up have waited long enough. */
    private static final long STALL_MS_MAX = 10_000;

    private final Tenure tenure;
    private final Ledger ledger;
    private final BrokerDecisions decisions;
    private final Leases leases;

    /** How far a fenced broker must have applied the log to be made active: past the entry that fenced it. */
    private final Map<Integer, Long> catchUpEnds = new HashMap<>();

    private final Map<Integer, Long> stalledSinceMs = new HashMap<>();

    BrokerCalls(Tenure tenure, Peers peers, ControllerSettings settings, Ledger ledger, BrokerDecisions decisions) {
        this.tenure = tenure;
        this.ledger = ledger;
        this.decisions = decisions;
        leases = new Leases(tenure, peers, settings, this::fence);
    }

    /** Nobody is blamed for the time without a controller, except the node whose silence was the cause of it. */
    void takeOver(int formerLeaderId, long silentMs) {
        for (Registration broker : ledger.state().image().brokers().values()) {
            catchUpEnds.put(broker.nodeId(), ledger.proposedEnd());
            if (broker.isLive()) {
                leases.renew(broker.nodeId(), broker.nodeId() == formerLeaderId ? silentMs : 0);
                leases.suspect(broker);
            }
        }
        leases.start();
    }

    void register(Caller caller, RegisterBroker request) {
        int nodeId = caller.nodeId();
        Draft draft = ledger.draft();
        String history = history(draft.image().broker(nodeId), request);
        Result<Long> brokerEpoch =
                decisions.register(draft, nodeId, request, leases.holders().contains(nodeId));
        if (!draft.records().isEmpty()) {
            ledger.propose(draft, "Registered broker " + nodeId + " with epoch " + brokerEpoch.value() + history);
            catchUpEnds.put(nodeId, ledger.proposedEnd());
        }
        if (brokerEpoch.isOk()) {
            leases.renew(nodeId);
        }
        ledger.afterCommit(() -> caller.reply(brokerEpoch, ControlReply.Builder::setBrokerEpoch));
    }

    /** Answers whether this made the broker active. */
    boolean heartbeat(int nodeId, BrokerHeartbeat heartbeat) {
        if (!ledger.state().isCurrentRun(nodeId, heartbeat.getBrokerEpoch())) {
            return false;
        }
        noteDisk(nodeId, Protos.decode(heartbeat.getDisk()));
        fenceIfLongStalled(nodeId);
        if (!ledger.state().isLive(nodeId) && heartbeat.getStopping()) {
            return false;
        }
        leases.renew(nodeId);
        boolean activates = isCatchingUp(nodeId) && heartbeat.getAppliedEnd() >= catchUpEnds.getOrDefault(nodeId, 0L);
        if (activates) {
            Draft draft = ledger.draft();
            decisions.activate(draft, nodeId);
            ledger.propose(draft, "Broker " + nodeId + " has caught up and is active");
        }
        ledger.brokerApplied(nodeId, heartbeat.getAppliedEnd());
        return activates;
    }

    /** The broker stays in clients' sight until its successors know that they lead. */
    void stop(Caller caller, long brokerEpoch) {
        int nodeId = caller.nodeId();
        if (ledger.state().isCurrentRun(nodeId, brokerEpoch) && ledger.state().isActive(nodeId)) {
            Draft draft = ledger.draft();
            decisions.beginStop(draft, nodeId);
            ledger.propose(draft, "Broker " + nodeId + " is stopping");
        }
        ledger.afterBrokersApply(() -> {
            if (ledger.state().isCurrentRun(nodeId, brokerEpoch)) {
                leases.release(nodeId);
                fence(nodeId, "it has handed over");
            }
            Result<Long> end = Result.ok(ledger.proposedEnd());
            ledger.afterCommit(() -> caller.reply(end, ControlReply.Builder::setStoppedEnd));
        });
    }

    void linkClosed(int nodeId) {
        Registration broker = ledger.state().image().broker(nodeId);
        if (broker != null) {
            leases.suspect(broker);
        }
    }

    /** Whether a broker is about to become active. */
    boolean anyCatchingUp() {
        return leases.holders().stream().anyMatch(this::isCatchingUp);
    }

    private boolean isCatchingUp(int nodeId) {
        ClusterState state = ledger.state();
        return !state.isLive(nodeId) && state.disk(nodeId) != DiskHealth.OFFLINE && !isStraggler(nodeId);
    }

    /** Stalled while most are not. Where most are, as on overloaded shared storage, slow brokers beat none. */
    private boolean isStraggler(int nodeId) {
        ClusterState state = ledger.state();
        if (state.disk(nodeId) != DiskHealth.STALLED) {
            return false;
        }
        Set<Integer> running = leases.holders();
        long stalled = running.stream()
                .filter(id -> state.disk(id) == DiskHealth.STALLED)
                .count();
        return 2 * stalled <= running.size();
    }

    private void fenceIfLongStalled(int nodeId) {
        if (!isStraggler(nodeId)) {
            stalledSinceMs.remove(nodeId);
        } else if (tenure.nowMs() - stalledSinceMs.computeIfAbsent(nodeId, id -> tenure.nowMs()) >= STALL_MS_MAX) {
            fence(nodeId, "its disk has stalled for " + STALL_MS_MAX + " ms; it returns when that disk does");
        }
    }

    private void noteDisk(int nodeId, DiskHealth disk) {
        DiskHealth known = ledger.state().disk(nodeId);
        if (disk != known && known != DiskHealth.OFFLINE) {
            Draft draft = ledger.draft();
            decisions.changeDisk(draft, nodeId, disk);
            ledger.propose(
                    draft,
                    "The disk of broker " + nodeId + " is " + disk
                            + (disk == DiskHealth.OFFLINE ? "; the broker is fenced until it restarts" : ""));
        }
    }

    private void fence(int nodeId, String why) {
        if (ledger.state().isLive(nodeId)) {
            Draft draft = ledger.draft();
            decisions.fence(draft, nodeId);
            ledger.propose(draft, "Fenced broker " + nodeId + ": " + why);
            catchUpEnds.put(nodeId, ledger.proposedEnd());
        }
    }

    private static String history(@Nullable Registration last, RegisterBroker request) {
        if (last == null) {
            return "";
        }
        if (!last.storageId().equals(Protos.decode(request.getRun().getStorageId()))) {
            return ", on a new data folder";
        }
        if (request.getLostAllLogs() || request.getLostLogsCount() > 0) {
            return ", with damage to " + (request.getLostAllLogs() ? "any" : request.getLostLogsCount())
                    + " of its logs";
        }
        return request.getStoppedCleanly() ? ", after a clean stop" : ", after an unclean stop";
    }
}
