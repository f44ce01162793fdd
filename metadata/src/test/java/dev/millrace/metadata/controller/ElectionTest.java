package dev.millrace.metadata.controller;

import static dev.millrace.metadata.PartitionState.NO_LEADER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.controller.Election.Occasion;
import dev.millrace.metadata.controller.Election.Winner;
import dev.millrace.metadata.controller.LogReport.Tip;
import dev.millrace.proto.DiskHealth;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;

/** The election function, over any partition, disks and reports. */
@PropertyDefaults(tries = 3000)
class ElectionTest {
    @Property(seed = "1")
    void theWinnerIsActiveAndIsWhatItsReasonSays(@ForAll("elections") Election election, @ForAll Occasion occasion) {
        PartitionState p = election.partition();
        election.hold(occasion).ifPresent(winner -> {
            int nodeId = winner.nodeId();
            boolean healthy = election.active().get(nodeId) == DiskHealth.HEALTHY;
            boolean complete = p.isr().contains(nodeId) || p.eligible().contains(nodeId);
            boolean fits = switch (winner.reason()) {
                case ELECTION_REASON_IN_SYNC -> p.isr().contains(nodeId);
                case ELECTION_REASON_ELIGIBLE -> p.eligible().contains(nodeId);
                case ELECTION_REASON_PREFERRED -> healthy && p.isr().contains(nodeId) && nodeId == p.preferredLeader();
                case ELECTION_REASON_UNHEALTHY_DISK ->
                    healthy && complete && election.active().get(p.leader()) != DiskHealth.HEALTHY;
                case ELECTION_REASON_RESIGNATION ->
                    complete
                            || (occasion == Occasion.LAST_RESORT
                                    && election.settings().isSynced()
                                    && !p.latelyUnsynced()
                                    && p.doubtful().contains(nodeId));
                case ELECTION_REASON_HIGHEST_LOG -> p.doubtful().stream().anyMatch(election.reports()::containsKey);
                case ELECTION_REASON_UNCLEAN ->
                    winner.loss().getFromOffset()
                            == election.reports().get(nodeId).tip().end();
                case ELECTION_REASON_UNSPECIFIED, UNRECOGNIZED -> false;
            };
            assertThat(fits).as("%s", winner).isTrue();
            assertThat(nodeId).isIn(election.active().keySet()).isNotEqualTo(p.leader());
        });
    }

    @Property(seed = "2")
    void thereIsALeaderWheneverACompleteReplicaIsActive(@ForAll("elections") Election election) {
        boolean led = election.partition().leader() != NO_LEADER
                || election.hold(Occasion.ROUTINE).isPresent();
        assertThat(led || !hasActiveCompleteReplica(election)).isTrue();
    }

    @Property(seed = "3")
    void recordsAreGivenUpOnlyIfAllowedAndNoWaitWouldHelp(
            @ForAll("elections") Election election, @ForAll Occasion occasion) {
        if (election.hold(occasion).map(Winner::loss).isPresent()) {
            assertThat(occasion == Occasion.DEMAND || election.settings().allowsUncleanElection())
                    .isTrue();
            assertThat(hasActiveCompleteReplica(election)).isFalse();
            Map<Integer, LogReport> aged = new TreeMap<>(election.reports());
            aged.replaceAll((nodeId, report) -> new LogReport(report.tip(), report.committed(), 0, Long.MAX_VALUE));
            TopicSettings clean = settings(election.settings().isSynced(), false);
            assertThat(new Election(election.partition(), clean, election.active(), aged).hold(Occasion.ROUTINE))
                    .isEmpty();
        }
    }

    @Property(seed = "4")
    void aDemandIsMetByAnyActiveReplicaThatHasReported(@ForAll("elections") Election election) {
        if (election.partition().leader() == NO_LEADER
                && election.active().keySet().stream().anyMatch(election.reports()::containsKey)) {
            assertThat(election.hold(Occasion.DEMAND)).isPresent();
        }
    }

    @Property(seed = "5")
    void theOrderInWhichThingsWereHeardMakesNoDifference(
            @ForAll("elections") Election election, @ForAll Occasion occasion) {
        Election reversed = new Election(
                election.partition(),
                election.settings(),
                new TreeMap<>(election.active()).descendingMap(),
                new TreeMap<>(election.reports()).descendingMap());
        assertThat(reversed.hold(occasion)).isEqualTo(election.hold(occasion));
    }

    @Provide
    Arbitrary<Election> elections() {
        return Arbitraries.randomValue(ElectionTest::election);
    }

    private static Election election(Random random) {
        List<Integer> replicas = new ArrayList<>(
                IntStream.rangeClosed(1, 1 + random.nextInt(5)).boxed().toList());
        Collections.shuffle(replicas, random);
        List<List<Integer>> sets =
                Stream.<List<Integer>>generate(ArrayList::new).limit(5).toList();
        Map<Integer, DiskHealth> active = new TreeMap<>();
        Map<Integer, LogReport> reports = new TreeMap<>();
        for (int nodeId : replicas) {
            sets.get(random.nextInt(sets.size())).add(nodeId);
            if (random.nextInt(3) > 0) {
                active.put(nodeId, List.of(DiskHealth.values()).get(random.nextInt(3)));
            }
            if (random.nextInt(4) > 0) {
                Tip tip = new Tip(random.nextInt(3), random.nextInt(4));
                Tip committed = new Tip(random.nextInt(tip.lastLeaderEpoch() + 1), random.nextLong(tip.end() + 1));
                reports.put(nodeId, new LogReport(tip, committed, 0, random.nextInt(12_000)));
            }
        }
        List<Integer> isr = sets.get(0);
        int leader = isr.isEmpty() || random.nextBoolean() ? NO_LEADER : isr.get(random.nextInt(isr.size()));
        PartitionState partition = new PartitionState(replicas, isr, sets.get(1), sets.get(2), leader, 3, 3);
        return new Election(partition, settings(random.nextBoolean(), random.nextBoolean()), active, reports);
    }

    private static TopicSettings settings(boolean synced, boolean unclean) {
        return new TopicSettings(
                Map.of(
                        "durability",
                        synced ? "synced" : "replicated",
                        "unclean.leader.election.enable",
                        Boolean.toString(unclean)),
                Map.of(),
                Map.of());
    }

    private static boolean hasActiveCompleteReplica(Election election) {
        PartitionState p = election.partition();
        return Stream.concat(p.isr().stream(), p.eligible().stream()).anyMatch(election.active()::containsKey);
    }
}
