package dev.millrace.metadata.controller;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.Election.Evidence;
import dev.millrace.metadata.controller.Election.LogTip;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.LeaderlessLogEnd;
import dev.millrace.proto.peer.ReportLogEnds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What brokers have told this controller of their leaderless logs. It is not recorded: they tell the next one too. */
final class LogReports {
    private record Report(long brokerEpoch, LogTip tip) {}

    /** The reports on one partition in one leader epoch. */
    static final class Round {
        private final PartitionId partition;
        private final int leaderEpoch;
        private final Map<Integer, Report> reports = new TreeMap<>();
        private boolean waitedEnough;

        private Round(PartitionId partition, int leaderEpoch) {
            this.partition = partition;
            this.leaderEpoch = leaderEpoch;
        }

        PartitionId partition() {
            return partition;
        }

        void stopWaiting() {
            waitedEnough = true;
        }

        private boolean isOpen(ClusterState state) {
            return isLeaderless(state, partition, leaderEpoch);
        }
    }

    private final Map<PartitionId, Round> rounds = new HashMap<>();

    /** Keeps the reports that are still of use, and answers with their rounds. */
    List<Round> add(ClusterState state, int nodeId, ReportLogEnds request) {
        List<Round> touched = new ArrayList<>();
        for (LeaderlessLogEnd end : request.getEndsList()) {
            PartitionId id = PartitionId.of(end.getPartition());
            if (state.isCurrentRun(nodeId, request.getBrokerEpoch()) && isLeaderless(state, id, end.getLeaderEpoch())) {
                Round round = rounds.compute(
                        id, (key, old) -> old != null && old.isOpen(state) ? old : new Round(id, end.getLeaderEpoch()));
                LogTip tip = new LogTip(end.getLastLeaderEpoch(), end.getEnd());
                round.reports.put(nodeId, new Report(request.getBrokerEpoch(), tip));
                touched.add(round);
            }
        }
        return touched;
    }

    /** A report lapses with the leader epoch, and with the run that made it. */
    Evidence evidence(ClusterState state, PartitionId id) {
        Round round = rounds.get(id);
        if (round == null || !round.isOpen(state)) {
            return Evidence.NONE;
        }
        Map<Integer, LogTip> tips = new TreeMap<>();
        round.reports.forEach((nodeId, report) -> {
            if (state.isCurrentRun(nodeId, report.brokerEpoch())) {
                tips.put(nodeId, report.tip());
            }
        });
        return new Evidence(tips, round.waitedEnough);
    }

    /** Drops the rounds that a change has closed. */
    void prune(ClusterState state, MetadataChange change) {
        if (rounds.isEmpty()) {
            return;
        }
        change.partitions().forEach(id -> rounds.computeIfPresent(id, (key, old) -> old.isOpen(state) ? old : null));
        change.deletedPartitions().forEach(rounds::remove);
    }

    private static boolean isLeaderless(ClusterState state, PartitionId id, int leaderEpoch) {
        PartitionState partition = state.image().partition(id);
        return partition != null
                && partition.leader() == PartitionState.NO_LEADER
                && partition.leaderEpoch() == leaderEpoch;
    }
}
