package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.sim.Simulation;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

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
        cutOff(a, b, c);
        assertThat(cluster.produce(partition).wasAcknowledged()).isFalse();
        assertThat(cluster.state(partition).isr()).containsExactly(a.id());
    }

    private Result<Logs.FoundOffset> latest(SimulatedNode node, PartitionId partition) {
        Logs logs = node.service().localLogs();
        return cluster.ask(node, answer -> logs.findOffset(partition, Logs.ANY_LEADER_EPOCH, Logs.LATEST, answer));
    }

    @Test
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
    void aLoneLeaderAcknowledgesNothing() {
        PartitionId orders = createOrders("synced");
        cluster.produce(orders);
        shrinkIsrToLeader(orders);

        assertThat(cluster.produce(orders).lastOutcome().orElseThrow())
                .isInstanceOfSatisfying(
                        AppendOutcome.Refused.class,
                        refused -> assertThat(refused.failure().code()).isEqualTo(ErrorCode.NOT_ENOUGH_REPLICAS));
        a.machine().kill();
        cluster.awaitSuccessor(a, orders);
    }

    @Test
    void theLastReplicaStandingDoesNotLeadAgainAfterLosingPower() {
        PartitionId orders = createOrders("replicated");
        cluster.produce(orders);
        shrinkIsrToLeader(orders);

        a.machine().cutPower();
        a.start();
        assertThat(cluster.awaitSuccessor(a, orders)).isIn(b, c);
    }

    @Test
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
