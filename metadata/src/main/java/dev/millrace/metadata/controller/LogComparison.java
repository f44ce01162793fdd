package dev.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.controller.Election.Winner;
import dev.millrace.metadata.controller.LogReport.Tip;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.PossibleLoss;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;

/**
 * The part of an {@link Election} for when no active replica is known to be complete. A doubtful replica that has
 * reported is a witness: it was complete until it crashed.
 *
 * @param synced whether a replica had synced all that was committed
 * @param heard the active replicas that have reported, in the order that breaks ties
 * @param hurried whether nobody is given time to report
 */
record LogComparison(
        PartitionState partition,
        boolean synced,
        List<Integer> heard,
        Map<Integer, LogReport> reports,
        boolean hurried) {
    /** How long replicas that the comparison can do without are waited for. */
    static final long BYSTANDER_WAIT_MS = 1000;

    /** How long absent replicas are waited for before their records are given up. */
    static final long UNCLEAN_WAIT_MS = 3000;

    /** How long a single witness waits for a second: damage to its last journal frame would pass for a torn write. */
    static final long SECOND_WITNESS_WAIT_MS = 10_000;

    /** A clean election that only needs time is waited for, even where an unclean one is allowed. */
    Optional<Winner> winner(boolean mayLoseRecords) {
        List<Integer> witnesses =
                heard.stream().filter(partition.doubtful()::contains).toList();
        int possibleWitnesses =
                partition.doubtful().size() + partition.eligible().size();
        // An unsynced witness may have lost anything, so all that might hold more must be heard.
        if (witnesses.isEmpty() || (!synced && witnesses.size() < possibleWitnesses)) {
            return bestSurvivor()
                    .filter(any -> mayLoseRecords && hasWaitedForAll(UNCLEAN_WAIT_MS))
                    .map(nodeId -> new Winner(nodeId, ElectionReason.ELECTION_REASON_UNCLEAN, lossUnder(nodeId)));
        }
        boolean corroborated =
                witnesses.size() >= Math.min(2, possibleWitnesses) || hasWaited(witnesses, SECOND_WITNESS_WAIT_MS);
        if (!corroborated || !hasWaitedForAll(BYSTANDER_WAIT_MS)) {
            return Optional.empty();
        }
        Optional<Integer> best = synced ? highest(tip -> sharesLastEpoch(tip, witnesses)) : bestSurvivor();
        return best.map(nodeId -> new Winner(nodeId, ElectionReason.ELECTION_REASON_HIGHEST_LOG));
    }

    /** The highest log that does not fall short of what any replica knows to be committed, as a private tail can. */
    private Optional<Integer> bestSurvivor() {
        return heard.stream()
                .map(nodeId -> report(nodeId).committed())
                .max(Tip.HEIGHT)
                .flatMap(committed -> highest(tip -> tip.mayReach(committed)));
    }

    private PossibleLoss lossUnder(int leader) {
        return PossibleLoss.newBuilder()
                .setFromOffset(tip(leader).end())
                .setLastLeaderEpoch(tip(leader).lastLeaderEpoch())
                .addAllAbsent(partition.replicas().stream()
                        .filter(nodeId -> !heard.contains(nodeId))
                        .toList())
                .build();
    }

    /** Of equals, the first that has missed no deletion. */
    private Optional<Integer> highest(Predicate<Tip> fit) {
        return heard.stream()
                .filter(nodeId -> fit.test(tip(nodeId)))
                .reduce(BinaryOperator.maxBy(Comparator.comparing(this::tip, Tip.HEIGHT)
                        .thenComparingLong(nodeId -> report(nodeId).start())));
    }

    /**
     * Of two logs that end in the same epoch, the longer holds the shorter. A later last epoch proves nothing: it can
     * be a deposed leader's private tail, in place of older records that its successor went on to commit.
     */
    private boolean sharesLastEpoch(Tip tip, List<Integer> witnesses) {
        return witnesses.stream().anyMatch(witness -> tip(witness).lastLeaderEpoch() == tip.lastLeaderEpoch());
    }

    private boolean hasWaitedForAll(long waitMs) {
        return heard.size() == partition.replicas().size() || hasWaited(heard, waitMs);
    }

    private boolean hasWaited(List<Integer> reporters, long waitMs) {
        return hurried || reporters.stream().anyMatch(nodeId -> report(nodeId).ageMs() >= waitMs);
    }

    private Tip tip(int nodeId) {
        return report(nodeId).tip();
    }

    private LogReport report(int nodeId) {
        return requireNonNull(reports.get(nodeId));
    }
}
