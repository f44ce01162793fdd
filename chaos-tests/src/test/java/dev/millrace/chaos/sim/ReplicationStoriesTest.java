package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.sim.Simulation;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Known ways for a replicated log to go wrong. The controller stands apart, so that cutting brokers off from each other
 * leaves it alone. Every story ends with the whole audit: nothing acknowledged is lost, and the replicas agree.
 */
class ReplicationStoriesTest {
    private final Simulation sim = new Simulation(1);
    private final SimulatedCluster cluster = new SimulatedCluster(sim, Shape.separate(1, 3));
    private final SimulatedNode a = cluster.node(1);
    private final SimulatedNode b = cluster.node(2);
    private final SimulatedNode c = cluster.node(3);

    @AfterEach
    void audit() {
        cluster.verify();
    }

    /** One partition, led by {@code a}. */
    private PartitionId createOrders(String durability) {
        var assignment = List.of(List.of(a.id(), b.id(), c.id()));
        var topic = new NewTopic(
                "orders", NewTopic.DEFAULT, NewTopic.DEFAULT, assignment, Map.of("durability", durability));
        return cluster.createTopic(topic).get(0);
    }

    @Test
    @Tag("A9")
    void aDeposedLeaderDoesNotCallItsSuccessorsOffsetsOutOfRange() {
        PartitionId orders = createOrders("synced");
        sim.isolate(a.machine());
        SimulatedNode successor = cluster.awaitSuccessor(a, orders);
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();

        assertThat(whyNoRead(a, orders, 1)).isEqualTo(ErrorCode.NOT_LEADER);
        assertThat(whyNoRead(successor, orders, 2)).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
    }

    private ErrorCode whyNoRead(SimulatedNode node, PartitionId partition, long offset) {
        List<Fetched> fetched = cluster.ask(node, answer -> {
            Subscription subscription = node.service().localLogs().subscribe();
            subscription.seek(partition, Logs.ANY_LEADER_EPOCH, offset, 1);
            subscription.poll(1, 1, 0, answer);
        });
        return fetched.get(0).failure().code();
    }

    private void cutOff(SimulatedNode node, SimulatedNode... others) {
        for (SimulatedNode other : others) {
            sim.partition(node.machine(), other.machine());
        }
    }

    private Write awaitAnswer(Write write) {
        cluster.await("an answer to " + write, () -> write.lastOutcome().isPresent());
        return write;
    }

    private void shrinkIsrToLeader(PartitionId partition) {
        sim.isolate(b.machine());
        sim.isolate(c.machine());
        assertThat(cluster.produce(partition).wasAcknowledged()).isFalse();
        assertThat(cluster.state(partition).isr()).containsExactly(a.id());
    }

    private boolean isActive(SimulatedNode node) {
        return cluster.image().broker(node.id()).isLive();
    }

    private Result<Logs.FoundOffset> latest(SimulatedNode node, PartitionId partition) {
        Logs logs = node.service().localLogs();
        return cluster.ask(node, answer -> logs.findOffset(partition, Logs.ANY_LEADER_EPOCH, Logs.LATEST, answer));
    }

    @Test
    @Tag("A1")
    void aRestartedFollowerKeepsARecordThatItDidNotKnowWasCommitted() {
        PartitionId orders = createOrders("synced");
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
        a.machine().wipeDisk();
        b.start();
        c.start();
        a.start();

        cluster.awaitSuccessor(a, orders);
        cluster.healAndSettle();
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(1);
    }

    @Test
    @Tag("A2")
    void privateTailsFromEpochsThatTheLeaderNeverSawAreDropped() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        sim.isolate(a.machine());
        Write firstTail = cluster.send(a, orders);

        cutOff(b, c);
        SimulatedNode second = cluster.awaitSuccessor(a, orders);
        sim.isolate(second.machine());
        List<Write> secondTail = List.of(cluster.send(second, orders), cluster.send(second, orders));

        cluster.awaitSuccessor(second, orders);
        cluster.healAndSettle();
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(1);
        assertThat(firstTail.wasAcknowledged()).isFalse();
        assertThat(secondTail).noneMatch(Write::wasAcknowledged);
    }

    @Test
    @Tag("A2")
    void logsConvergeAfterElectionsInWhichNothingWasWritten() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        for (int election = 0; election < 4; election++) {
            SimulatedNode leader = cluster.leader(orders);
            sim.isolate(leader.machine());
            cluster.awaitSuccessor(leader, orders);
            cluster.healAndSettle();
        }

        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(1);
    }

    @Test
    @Tag("A3")
    void aFormerLeadersLongerLogIsNotTakenForProgress() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        sim.isolate(a.machine());
        for (int i = 0; i < 5; i++) {
            cluster.send(a, orders);
        }
        SimulatedNode second = cluster.awaitSuccessor(a, orders);
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(1);
        SimulatedNode third = second.equals(b) ? c : b;
        third.machine().kill();
        cluster.await("the ISR to shrink", () -> cluster.state(orders).isr().equals(List.of(second.id())));

        // Its five records cannot be cut while its disk stands still, and it is all that the new leader hears from.
        a.machine().stallDisk(1_000);
        sim.heal();
        sim.runFor(900);
        assertThat(cluster.state(orders).isr()).containsExactly(second.id());
        assertThat(latest(second, orders).value().offset()).isEqualTo(2);

        cluster.await("a to rejoin", () -> cluster.state(orders).isr().contains(a.id()));
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(2);
    }

    @Test
    @Tag("A4")
    void aReplicaThatHearsNoMetadataStaysOutOfTheIsr() {
        PartitionId orders = createOrders("synced");
        cutOff(c, cluster.controller().orElseThrow());
        cluster.await("c to be dropped", () -> !cluster.state(orders).isr().contains(c.id()));

        for (int second = 0; second < 5; second++) {
            assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
            sim.runFor(1_000);
            assertThat(cluster.state(orders).isr()).containsExactly(a.id(), b.id());
        }
    }

    @Test
    @Tag("A7")
    void aShrinkThatTheControllerHasNotConfirmedCommitsNothing() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        cutOff(a, b, cluster.controller().orElseThrow());

        // With c alone, a has enough copies. But b is still in the ISR as the controller knows it, and is next in line.
        Write write = cluster.send(a, orders);
        assertThat(cluster.awaitSuccessor(a, orders)).isEqualTo(b);
        sim.runFor(5_000);
        assertThat(write.wasAcknowledged()).isFalse();
    }

    @Test
    @Tag("A8")
    void aProposalThatArrivesAfterItsFollowerWasWipedAddsNoEmptyReplica() {
        PartitionId orders = createOrders("synced");
        cutOff(a, b);
        cluster.produce(orders);
        assertThat(cluster.state(orders).isr()).containsExactly(a.id(), c.id());
        sim.runFor(3_000);

        SimulatedNode controller = cluster.controller().orElseThrow();
        sim.heal();
        sim.partitionOneWay(a.machine(), controller.machine());
        sim.runFor(700);
        b.machine().wipeDisk();
        cutOff(b, a, c);
        sim.runFor(100);
        b.start();
        sim.runFor(200);
        sim.heal();
        cutOff(b, a, c);
        sim.runFor(500);
        assertThat(cluster.state(orders).isr()).containsExactly(a.id(), c.id());

        a.machine().kill();
        assertThat(cluster.awaitSuccessor(a, orders)).isEqualTo(c);
    }

    @Test
    @Tag("A21")
    void aRecordSurvivesAPowerCutToAllAtTheMomentThatItIsAcknowledged() {
        PartitionId orders = createOrders("synced");
        for (int offset = 0; offset < 10; offset++) {
            assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(offset);
            cluster.nodes().forEach(node -> node.machine().cutPower());
            cluster.healAndSettle();
        }
    }

    @Test
    @Tag("A5")
    void aLoneLeaderAcknowledgesNothing() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        shrinkIsrToLeader(orders);

        assertThat(cluster.produce(orders).lastOutcome().orElseThrow())
                .isInstanceOfSatisfying(
                        AppendOutcome.Refused.class,
                        refused -> assertThat(refused.failure().code()).isEqualTo(ErrorCode.NOT_ENOUGH_REPLICAS));
        a.machine().kill();
        sim.heal();
        cluster.awaitSuccessor(a, orders);
    }

    @Test
    @Tag("A6")
    void theLastReplicaStandingDoesNotLeadAgainAfterLosingPower() {
        PartitionId orders = createOrders("replicated");
        cluster.produce(orders);
        shrinkIsrToLeader(orders);

        a.machine().cutPower();
        sim.heal();
        cutOff(a, b, c);
        cluster.await("b and c to be active", () -> isActive(b) && isActive(c));
        a.start();
        assertThat(cluster.awaitSuccessor(a, orders)).isIn(b, c);
    }

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true"})
    void aLeaderThatReachesOnlyTheControllerGivesWayWithinThreeSeconds(boolean mute, boolean deaf) {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        for (SimulatedNode follower : List.of(b, c)) {
            if (mute) {
                sim.partitionOneWay(a.machine(), follower.machine());
            }
            if (deaf) {
                sim.partitionOneWay(follower.machine(), a.machine());
            }
        }
        long cutMs = sim.nowMs();
        Write stranded = cluster.send(a, orders);

        cluster.awaitSuccessor(a, orders);
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(mute ? 1 : 2);
        assertThat(sim.nowMs() - cutMs).isLessThan(3_000);
        assertThat(stranded.wasAcknowledged()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"false, 2000", "true, 10000"})
    void aLoneLeaderGivesWayToFollowersThatComeBackOutOfItsReach(boolean crashed, long patienceMs) {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        shrinkIsrToLeader(orders);
        sim.heal();
        cutOff(a, b, c);
        for (SimulatedNode follower : crashed ? List.of(b, c) : List.<SimulatedNode>of()) {
            follower.machine().cutPower();
            follower.start();
        }
        long backMs = sim.nowMs();

        cluster.awaitSuccessor(a, orders);
        assertThat(sim.nowMs() - backMs).isBetween(patienceMs, patienceMs + 3_000);
        cluster.await("an ISR of b and c", () -> cluster.state(orders).isr().size() == 2);
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
    }

    @Test
    void leadershipMovesSeldomWhileNoTwoBrokersCanTalkAndFindsThePairThatCan() {
        PartitionId orders = createOrders("synced");
        cutOff(a, b, c);
        cutOff(b, c);
        for (int second = 0; second < 60; second++) {
            cluster.send(cluster.leader(orders), orders);
            sim.runFor(1_000);
        }
        assertThat(cluster.state(orders).leaderEpoch()).isLessThan(10);

        SimulatedNode last = cluster.leader(orders);
        sim.heal();
        cluster.brokers().stream().filter(other -> !other.equals(last)).forEach(other -> cutOff(last, other));
        cluster.await(
                "an ISR of the other two", () -> cluster.state(orders).isr().size() == 2);
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
    }

    @Test
    @Tag("A9")
    void aDeposedLeaderDoesNotAcknowledgeFromItsSuccessorsRecords() {
        PartitionId orders = createOrders("synced");
        sim.isolate(a.machine());
        Write stranded = cluster.send(a, orders);
        cluster.awaitSuccessor(a, orders);
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(0);

        cluster.healAndSettle();
        assertThat(awaitAnswer(stranded).lastOutcome().orElseThrow())
                .isInstanceOfSatisfying(
                        AppendOutcome.Unknown.class,
                        unknown -> assertThat(unknown.failure().code().isRetriable())
                                .isTrue());
    }

    @Test
    @Tag("A10")
    void theEndOffsetDoesNotGoBackwardsUnderANewLeader() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        assertThat(latest(a, orders).value().offset()).isEqualTo(1);
        cutOff(b, c);
        sim.isolate(a.machine());

        SimulatedNode successor = cluster.awaitSuccessor(a, orders);
        assertThat(latest(successor, orders).failure().code()).isEqualTo(ErrorCode.OFFSET_NOT_AVAILABLE);
        cluster.healAndSettle();
        assertThat(latest(cluster.leader(orders), orders).value().offset()).isEqualTo(1);
    }

    @Test
    @Tag("A13")
    void aTopicMadeAgainDuringAnAbsenceGetsNoneOfTheOldRecords() {
        PartitionId old = createOrders("synced");
        cluster.produce(old);
        c.stop();
        cluster.await("c to stop", c::stoppedAsPlanned);
        assertThat(filesOf(c, old)).isNotEmpty();

        cluster.deleteTopic("orders");
        PartitionId orders = createOrders("synced");
        assertThat(cluster.produce(orders).acknowledgedOffset()).hasValue(0);
        cluster.healAndSettle();
        sim.runFor(1_000);
        assertThat(filesOf(c, old)).isEmpty();
    }

    @Test
    void aDeletedTopicLeavesNoFilesEvenAfterAPowerCut() {
        PartitionId orders = createOrders("synced");
        Producer producer = new Producer(cluster, orders, Producer.Route.DIRECT);
        sim.runFor(6_000);
        producer.finish();
        assertThat(filesOf(b, orders)).isNotEmpty();

        cluster.deleteTopic("orders");
        c.machine().cutPower();
        cluster.healAndSettle();
        sim.runFor(1_000);
        for (SimulatedNode node : cluster.nodes()) {
            assertThat(filesOf(node, orders)).isEmpty();
        }
    }

    private static List<Path> filesOf(SimulatedNode node, PartitionId partition) {
        return node.paths().stream()
                .filter(path -> path.toString().contains(partition.topicId().toString()))
                .toList();
    }
}
