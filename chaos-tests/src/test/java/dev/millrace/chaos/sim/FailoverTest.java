package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.NewTopic;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How long writes stall, in virtual time, when one of three nodes goes. Each leads a partition and follows two. */
class FailoverTest {
    enum Victim {
        CONTROLLER,
        OTHER
    }

    static Stream<Arguments> victims() {
        return IntStream.rangeClosed(1, 3)
                .boxed()
                .flatMap(seed -> Stream.of(Victim.values()).map(victim -> Arguments.of(victim, seed)));
    }

    @ParameterizedTest
    @MethodSource("victims")
    void aCrashStallsWritesForUnderASecond(Victim victim, int seed) {
        assertThat(longestStallMs(victim, seed, "synced", node -> node.machine().kill()))
                .isLessThan(1_000);
    }

    @ParameterizedTest
    @MethodSource("victims")
    void aSilentNodeStallsWritesForUnderThreeSeconds(Victim victim, int seed) {
        assertThat(longestStallMs(victim, seed, "synced", node -> node.machine().cutPower()))
                .isLessThan(3_000);
    }

    @ParameterizedTest
    @MethodSource("victims")
    void aPlannedStopStallsWritesForUnderAQuarterOfASecond(Victim victim, int seed) {
        assertThat(longestStallMs(victim, seed, "synced", SimulatedNode::stop)).isLessThan(250);
    }

    @ParameterizedTest
    @MethodSource("victims")
    void writesAcknowledgedFromMemorySurviveOneNodesPowerCut(Victim victim, int seed) {
        assertThat(longestStallMs(
                        victim, seed, "replicated", node -> node.machine().cutPower()))
                .isLessThan(3_000);
    }

    @Test
    @Tag("A15")
    void aControllerThatReachesTheVotersButNoBrokerGivesWay() {
        var sim = new Simulation(1);
        var cluster = new SimulatedCluster(sim, Shape.separate(3, 3));
        var orders = cluster.createTopic(NewTopic.withDefaults("orders")).get(0);
        SimulatedNode cutOff = cluster.controller().orElseThrow();

        cluster.brokers().forEach(broker -> sim.partition(cutOff.machine(), broker.machine()));
        sim.runFor(5_000);

        assertThat(cluster.controller().orElseThrow()).isNotEqualTo(cutOff);
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
        cluster.verify();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    @Tag("A15")
    void twoSuchVotersDoNotPassTheQuorumBackAndForth(int seed) {
        var sim = new Simulation(seed);
        var cluster = new SimulatedCluster(sim, Shape.separate(5, 3));
        cluster.createTopic(NewTopic.withDefaults("orders"));
        List<SimulatedNode> cutOff = new ArrayList<>();

        while (cutOff.size() < 2) {
            SimulatedNode controller = cluster.controller().orElseThrow();
            cutOff.add(controller);
            cluster.brokers().forEach(broker -> sim.partition(controller.machine(), broker.machine()));
            sim.runFor(5_000);
        }

        assertThat(cluster.controller().orElseThrow()).isNotIn(cutOff);
        cluster.verify();
    }

    /** Strikes under load, at the moment of an acknowledgement, and audits the cluster afterwards. */
    private static long longestStallMs(Victim victim, int seed, String durability, Consumer<SimulatedNode> fault) {
        var sim = new Simulation(seed);
        var cluster = new SimulatedCluster(sim, Shape.combined(3));
        var partitions = cluster.createTopic(new NewTopic("orders", 3, 3, List.of(), Map.of("durability", durability)));
        List<Producer> producers = partitions.stream()
                .map(partition -> new Producer(cluster, partition, Producer.Route.DIRECT))
                .toList();
        sim.runFor(sim.random().nextInt(300, 600));

        SimulatedNode controller = cluster.controller().orElseThrow();
        var led = partitions.stream()
                .filter(partition -> cluster.leader(partition).equals(controller) == (victim == Victim.CONTROLLER))
                .findFirst()
                .orElseThrow();
        SimulatedNode node = cluster.leader(led);
        assertThat(cluster.produce(led).wasAcknowledged()).isTrue();
        fault.accept(node);
        cluster.awaitSuccessor(node, led);
        sim.runFor(300);
        producers.forEach(Producer::finish);

        cluster.verify();
        return producers.stream().mapToLong(Producer::longestStallMs).max().orElseThrow();
    }
}
