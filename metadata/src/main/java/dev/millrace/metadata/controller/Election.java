package dev.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.metadata.ElectionReason;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.IntPredicate;

/** Who leads a partition that needs a leader. A pure function, and the only place where that is decided. */
final class Election {
    record Winner(int nodeId, ElectionReason reason) {}

    /** Where a replica's log ends. */
    record LogTip(int lastLeaderEpoch, long end) {
        static final Comparator<LogTip> HEIGHT =
                Comparator.comparingInt(LogTip::lastLeaderEpoch).thenComparingLong(LogTip::end);
    }

    /**
     * What replicas have said of their logs since the partition lost its leader.
     *
     * @param waitedEnough whether those that need not be heard have had their time
     */
    record Evidence(Map<Integer, LogTip> tips, boolean waitedEnough) {
        static final Evidence NONE = new Evidence(Map.of(), false);

        LogTip tip(int nodeId) {
            return requireNonNull(tips.get(nodeId));
        }
    }

    private Election() {}

    /** Nobody wins while no active replica is known to be fit. */
    static Optional<Winner> hold(PartitionState partition, boolean synced, IntPredicate isActive, Evidence evidence) {
        List<Integer> active =
                partition.replicas().stream().filter(isActive::test).toList();
        return first(active, partition.isr(), ElectionReason.ELECTION_REASON_IN_SYNC)
                .or(() -> first(active, partition.eligible(), ElectionReason.ELECTION_REASON_ELIGIBLE))
                .or(() -> compareLogs(partition, synced, active, evidence));
    }

    private static Optional<Winner> first(List<Integer> active, List<Integer> fit, ElectionReason reason) {
        return active.stream().filter(fit::contains).findFirst().map(nodeId -> new Winner(nodeId, reason));
    }

    private static Optional<Winner> compareLogs(
            PartitionState partition, boolean synced, List<Integer> active, Evidence evidence) {
        List<Integer> heard =
                active.stream().filter(evidence.tips()::containsKey).toList();
        List<Integer> witnesses =
                heard.stream().filter(partition.doubtful()::contains).toList();
        boolean awaitsMore = partition.replicas().stream()
                .anyMatch(nodeId -> !heard.contains(nodeId) && isAwaited(nodeId, partition, synced, evidence));
        if (witnesses.isEmpty() || awaitsMore) {
            return Optional.empty();
        }
        return heard.stream()
                .filter(nodeId -> !synced || sharesLastEpoch(nodeId, witnesses, evidence))
                .reduce(BinaryOperator.maxBy(Comparator.comparing(evidence::tip, LogTip.HEIGHT))) // the first of equals
                .map(nodeId -> new Winner(nodeId, ElectionReason.ELECTION_REASON_HIGHEST_LOG));
    }

    /** A synced doubtful replica lost nothing. An unsynced one may have, so all that might hold more are heard. */
    private static boolean isAwaited(int nodeId, PartitionState partition, boolean synced, Evidence evidence) {
        if (partition.eligible().contains(nodeId)) {
            return !synced;
        }
        return !evidence.waitedEnough() || (!synced && partition.doubtful().contains(nodeId));
    }

    /**
     * Of two logs that end in the same epoch, the longer holds the shorter. A later last epoch proves nothing: it can
     * be a deposed leader's private tail, in place of older records that its successor went on to commit.
     */
    private static boolean sharesLastEpoch(int nodeId, List<Integer> witnesses, Evidence evidence) {
        int epoch = evidence.tip(nodeId).lastLeaderEpoch();
        return witnesses.stream().anyMatch(witness -> evidence.tip(witness).lastLeaderEpoch() == epoch);
    }
}
