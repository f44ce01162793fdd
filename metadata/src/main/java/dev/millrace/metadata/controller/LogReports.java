package dev.millrace.metadata.controller;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.LogReport.Tip;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.LeaderlessLogEnd;
import dev.millrace.proto.peer.ReportLogEnds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** What brokers have told this controller of their leaderless logs. It is not recorded: they tell the next one too. */
final class LogReports {
    private record Heard(long brokerEpoch, Tip tip, Tip committed, long start, long atMs) {}

    /** The reports on one partition in one leader epoch, by node id. */
    private record Round(int leaderEpoch, Map<Integer, Heard> heard) {}

    private final LongSupplier clockMs;
    private final Map<PartitionId, Round> rounds = new HashMap<>();

    LogReports(LongSupplier clockMs) {
        this.clockMs = clockMs;
    }

    /** Keeps the reports that are still of use, and answers with their partitions. */
    List<PartitionId> add(ClusterState state, int nodeId, ReportLogEnds request) {
        List<PartitionId> touched = new ArrayList<>();
        for (LeaderlessLogEnd end : request.getEndsList()) {
            PartitionId id = PartitionId.of(end.getPartition());
            if (state.isCurrentRun(nodeId, request.getBrokerEpoch()) && isLeaderless(state, id, end.getLeaderEpoch())) {
                Round round = rounds.compute(
                        id,
                        (key, old) -> old != null && old.leaderEpoch() == end.getLeaderEpoch()
                                ? old
                                : new Round(end.getLeaderEpoch(), new TreeMap<>()));
                round.heard()
                        .put(
                                nodeId,
                                hear(
                                        end,
                                        request.getBrokerEpoch(),
                                        round.heard().get(nodeId)));
                touched.add(id);
            }
        }
        return touched;
    }

    /** By node id. A report lapses with the leader epoch, and with the run that made it. */
    Map<Integer, LogReport> on(ClusterState state, PartitionId id) {
        Round round = rounds.get(id);
        if (round == null || !isLeaderless(state, id, round.leaderEpoch())) {
            return Map.of();
        }
        Map<Integer, LogReport> reports = new TreeMap<>();
        round.heard().forEach((nodeId, heard) -> {
            if (state.isCurrentRun(nodeId, heard.brokerEpoch())) {
                long ageMs = clockMs.getAsLong() - heard.atMs();
                reports.put(nodeId, new LogReport(heard.tip(), heard.committed(), heard.start(), ageMs));
            }
        });
        return reports;
    }

    /** Drops the rounds that a change has closed. */
    void prune(ClusterState state, MetadataChange change) {
        if (rounds.isEmpty()) {
            return;
        }
        change.partitions()
                .forEach(id -> rounds.computeIfPresent(
                        id, (key, old) -> isLeaderless(state, id, old.leaderEpoch()) ? old : null));
        change.deletedPartitions().forEach(rounds::remove);
    }

    /** A report that is repeated keeps its age. */
    private Heard hear(LeaderlessLogEnd end, long brokerEpoch, @Nullable Heard earlier) {
        return new Heard(
                brokerEpoch,
                new Tip(end.getLastLeaderEpoch(), end.getEnd()),
                new Tip(
                        Math.min(end.getCommittedLeaderEpoch(), end.getLastLeaderEpoch()),
                        Math.min(end.getHighWatermark(), end.getEnd())),
                end.getStart(),
                earlier != null && earlier.brokerEpoch() == brokerEpoch ? earlier.atMs() : clockMs.getAsLong());
    }

    private static boolean isLeaderless(ClusterState state, PartitionId id, int leaderEpoch) {
        PartitionState partition = state.image().partition(id);
        return partition != null
                && partition.leader() == PartitionState.NO_LEADER
                && partition.leaderEpoch() == leaderEpoch;
    }
}
