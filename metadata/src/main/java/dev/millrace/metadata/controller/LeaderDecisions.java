package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.Election.Occasion;
import dev.millrace.metadata.controller.Election.Winner;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Holds elections, and turns their outcomes into records. Every change to a partition's replica sets ends here. */
final class LeaderDecisions {
    private final LogReports reports;

    LeaderDecisions(LogReports reports) {
        this.reports = reports;
    }

    /** Holds the election that a partition may need by now, if it still exists. */
    void review(Draft draft, PartitionId id) {
        PartitionState partition = draft.image().partition(id);
        if (partition != null) {
            settle(draft, id, partition);
        }
    }

    /** Records the replica sets, with the leader that they call for, unless nothing is new. */
    void settle(Draft draft, PartitionId id, PartitionState sets) {
        Winner winner = hold(draft, id, sets, Occasion.ROUTINE).orElse(null);
        if (winner != null) {
            install(draft, id, sets, winner);
            return;
        }
        PartitionState next = withHealthyIsr(draft, id, sets, sets.leader());
        if (!next.equals(draft.partition(id))) {
            draft.change(id, next);
        }
    }

    /** Gives a leaderless partition to the best log that has been reported. */
    void demandLeader(Draft draft, PartitionId id) {
        PartitionState partition = draft.partition(id);
        hold(draft, id, partition, Occasion.DEMAND).ifPresent(winner -> install(draft, id, partition, winner));
    }

    void resign(Draft draft, PartitionId id) {
        replaceLeader(draft, id, Occasion.RESIGNATION);
    }

    void resignAsLastResort(Draft draft, PartitionId id) {
        replaceLeader(draft, id, Occasion.LAST_RESORT);
    }

    private void replaceLeader(Draft draft, PartitionId id, Occasion occasion) {
        PartitionState partition = draft.partition(id);
        PartitionState without = ReplicaSets.withAbsent(partition, partition.leader(), draft.minIsr(id));
        hold(draft, id, without, occasion).ifPresent(winner -> install(draft, id, without, winner));
    }

    /** Names the preferred replica as successor, if it is fit to lead. Answers whether a hand-over is under way. */
    boolean beginHandOver(Draft draft, PartitionId id) {
        PartitionState partition = draft.partition(id);
        if (!partition.isHandingOver()) {
            hold(draft, id, partition, Occasion.PREFERENCE)
                    .ifPresent(winner -> draft.change(id, partition.withSuccessor(winner.nodeId())));
        }
        return draft.partition(id).isHandingOver();
    }

    /** Elects the successor, if there is one; or calls the hand-over off if it is no longer fit. */
    void endHandOver(Draft draft, PartitionId id) {
        PartitionState partition = draft.image().partition(id);
        if (partition != null && partition.isHandingOver()) {
            hold(draft, id, partition, Occasion.PREFERENCE)
                    .ifPresentOrElse(
                            winner -> install(draft, id, partition, winner),
                            () -> draft.change(id, partition.withSuccessor(PartitionState.NO_LEADER)));
        }
    }

    /** Whether a leaderless partition has an active replica that has yet to report. */
    boolean awaitsReport(ClusterState state, PartitionId id) {
        PartitionState partition = state.image().partition(id);
        Set<Integer> heard = reports.on(state, id).keySet();
        return partition != null
                && partition.leader() == PartitionState.NO_LEADER
                && partition.replicas().stream().anyMatch(nodeId -> state.isActive(nodeId) && !heard.contains(nodeId));
    }

    private Optional<Winner> hold(Draft draft, PartitionId id, PartitionState sets, Occasion occasion) {
        ClusterState state = draft.state();
        Map<Integer, DiskHealth> active = new TreeMap<>();
        for (int nodeId : sets.replicas()) {
            if (state.isActive(nodeId)) {
                active.put(nodeId, state.disk(nodeId));
            }
        }
        return new Election(sets, draft.topic(id).settings(), active, reports.on(state, id)).hold(occasion);
    }

    private static void install(Draft draft, PartitionId id, PartitionState sets, Winner winner) {
        int leader = winner.nodeId();
        PartitionState next;
        if (winner.loss() != null) {
            next = ReplicaSets.withOnly(sets, leader);
        } else if (sets.isr().contains(leader)) {
            next = withHealthyIsr(draft, id, sets, leader);
        } else {
            next = ReplicaSets.withIsr(sets, List.of(leader), draft.minIsr(id));
        }
        draft.elect(id, next, winner);
    }

    private static PartitionState withHealthyIsr(Draft draft, PartitionId id, PartitionState sets, int leader) {
        return ReplicaSets.withHealthyIsr(
                sets, nodeId -> nodeId == leader || draft.state().disk(nodeId) == DiskHealth.HEALTHY, draft.minIsr(id));
    }
}
