package dev.millrace.metadata.controller;

import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Watchlists;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ElectLeaders;
import dev.millrace.proto.peer.ElectionOutcome;
import dev.millrace.proto.peer.ElectionOutcomes;
import dev.millrace.proto.peer.Leaderships;
import dev.millrace.proto.peer.ReportLogEnds;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What brokers and operators ask of elections: when each is held, and how it is answered. */
final class ElectionCalls {
    private static final List<Long> REPORT_WAITS_MS = List.of(
            LogComparison.BYSTANDER_WAIT_MS, LogComparison.UNCLEAN_WAIT_MS, LogComparison.SECOND_WITNESS_WAIT_MS);

    private final Tenure tenure;
    private final Ledger ledger;
    private final LogReports reports;
    private final LeaderDecisions leaders;
    private final HandOvers handOvers;

    ElectionCalls(Tenure tenure, Ledger ledger, LogReports reports, LeaderDecisions leaders, HandOvers handOvers) {
        this.tenure = tenure;
        this.ledger = ledger;
        this.reports = reports;
        this.leaders = leaders;
        this.handOvers = handOvers;
    }

    /** Compares logs now, and again whenever these reports are old enough to end a wait. */
    void takeReports(int nodeId, ReportLogEnds request) {
        List<PartitionId> partitions = reports.add(ledger.state(), nodeId, request);
        Runnable compare = () -> ledger.decideEach(
                partitions.stream().filter(watchlists().offline()::contains).toList(),
                leaders::review,
                "Compared the logs of leaderless partitions");
        compare.run();
        REPORT_WAITS_MS.forEach(waitMs -> tenure.schedule(waitMs, compare));
    }

    void resign(int nodeId, Leaderships request) {
        ledger.decideEach(ledBy(nodeId, request), leaders::resign, "Broker " + nodeId + " resigned as leader");
    }

    void resignAsLastResort(int nodeId, Leaderships request) {
        ledger.decideEach(
                ledBy(nodeId, request), leaders::resignAsLastResort, "Broker " + nodeId + " resigned as a last resort");
    }

    void drained(int nodeId, Leaderships request) {
        handOvers.end(ledBy(nodeId, request));
    }

    void elect(Caller caller, ElectLeaders request) {
        List<PartitionId> asked = request.getPartitionsCount() > 0
                ? request.getPartitionsList().stream()
                        .map(PartitionId::of)
                        .distinct()
                        .toList()
                : allInNeed(request.getUnclean());
        if (!request.getUnclean()) {
            List<PartitionId> needy =
                    asked.stream().filter(watchlists().displaced()::contains).toList();
            handOvers.begin(needy, () -> answer(caller, asked, needy, ElectionCalls::preferredOutcome));
        } else if (asked.stream().anyMatch(id -> leaders.awaitsReport(ledger.state(), id))) {
            tenure.schedule(LogComparison.BYSTANDER_WAIT_MS, () -> demandLeaders(caller, asked));
        } else {
            demandLeaders(caller, asked);
        }
    }

    private void demandLeaders(Caller caller, List<PartitionId> asked) {
        List<PartitionId> needy =
                asked.stream().filter(watchlists().offline()::contains).toList();
        ledger.decideEach(needy, leaders::demandLeader, "Elected leaders for offline partitions, as asked");
        answer(caller, asked, needy, ElectionCalls::uncleanOutcome);
    }

    /** Those that stand a chance come first, so that the limit does not keep them out call after call. */
    private List<PartitionId> allInNeed(boolean unclean) {
        ClusterState state = ledger.state();
        Set<PartitionId> needy = unclean ? watchlists().offline() : watchlists().displaced();
        Predicate<PartitionId> hopeful = id -> {
            PartitionState p = state.image().partition(id, -1).value();
            return unclean
                    ? p.replicas().stream().anyMatch(state::isActive)
                    : p.isr().contains(p.preferredLeader()) && state.isHealthy(p.preferredLeader());
        };
        return Stream.concat(needy.stream().filter(hopeful), needy.stream().filter(hopeful.negate()))
                .limit(ClusterLimits.ELECTIONS_MAX)
                .toList();
    }

    private void answer(
            Caller caller,
            List<PartitionId> asked,
            List<PartitionId> needy,
            Function<PartitionState, Result<Integer>> judge) {
        Set<PartitionId> held = new HashSet<>(needy);
        ElectionOutcomes.Builder outcomes = ElectionOutcomes.newBuilder();
        for (PartitionId id : asked) {
            Result<Integer> leader = ledger.state()
                    .image()
                    .partition(id, -1)
                    .flatMap(held.contains(id) ? judge : ElectionCalls::notNeeded);
            ElectionOutcome.Builder outcome = ElectionOutcome.newBuilder().setPartition(id.toProto());
            outcomes.addOutcomes(
                    leader.isOk()
                            ? outcome.setLeader(leader.value())
                            : outcome.setFailure(leader.failure().toProto()));
        }
        ledger.afterBrokersApply(() -> caller.reply(Result.ok(outcomes.build()), ControlReply.Builder::setElections));
    }

    private static Result<Integer> notNeeded(PartitionState partition) {
        return ErrorCode.ELECTION_NOT_NEEDED
                .because("Broker " + partition.leader() + " leads already")
                .asResult();
    }

    private static Result<Integer> preferredOutcome(PartitionState partition) {
        return partition.leader() == partition.preferredLeader()
                ? Result.ok(partition.leader())
                : ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE
                        .because("Broker " + partition.preferredLeader()
                                + " must be active and in the ISR, with a healthy disk; the ISR is " + partition.isr())
                        .asResult();
    }

    private static Result<Integer> uncleanOutcome(PartitionState partition) {
        return partition.leader() != PartitionState.NO_LEADER
                ? Result.ok(partition.leader())
                : ErrorCode.NO_REPLICA_AVAILABLE
                        .because("None of brokers " + partition.replicas()
                                + " is active and has reported its log; start one")
                        .asResult();
    }

    /** Those that the broker still leads in the epoch that it names, which no other run of it can share. */
    private List<PartitionId> ledBy(int nodeId, Leaderships request) {
        return request.getLeadershipsList().stream()
                .filter(led -> {
                    PartitionState partition = ledger.state().image().partition(PartitionId.of(led.getPartition()));
                    return partition != null
                            && partition.leader() == nodeId
                            && partition.leaderEpoch() == led.getLeaderEpoch();
                })
                .map(led -> PartitionId.of(led.getPartition()))
                .distinct()
                .toList();
    }

    private Watchlists watchlists() {
        return ledger.state().index().watchlists();
    }
}
