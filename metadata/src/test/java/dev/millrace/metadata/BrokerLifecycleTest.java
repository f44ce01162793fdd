package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.BrokerSession.IsrProposal;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Brokers that die, fall silent, stop and return. All times are virtual. */
class BrokerLifecycleTest {
    @Test
    void aKilledBrokerIsFencedLongBeforeItsLeaseEnds() {
        var cluster = SimulatedCluster.started(1, 3);
        assertFailsOver(cluster, cluster.others().get(0), node -> node.machine.kill(), 100);

        Node controller = cluster.controller();
        cluster.sim.runFor(100);
        assertThat(controller.gauge("millrace.cluster.brokers.fenced")).isEqualTo(1);
        assertThat(controller.gauge("millrace.cluster.partitions.under.replicated"))
                .isEqualTo(6 + 16);
        assertThat(controller.gauge("millrace.cluster.partitions.offline")).isZero();
        assertThat(controller
                        .meters
                        .counter("millrace.controller.elections", "reason", "in_sync")
                        .count())
                .isEqualTo(controller.gauge("millrace.cluster.partitions.displaced"))
                .isGreaterThan(2);
        assertThat(controller
                        .meters
                        .counter("millrace.controller.isr.changes", "kind", "shrink")
                        .count())
                .isEqualTo(6 + 16);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    @Tag("A20")
    void aKilledControllersPartitionsMoveWithinASecond(long seed) {
        var cluster = SimulatedCluster.started(seed, 3);
        assertFailsOver(cluster, cluster.controller(), node -> node.machine.kill(), 1000);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    @Tag("A20")
    void aSilentControllersPartitionsMoveWithinThreeSeconds(long seed) {
        var cluster = SimulatedCluster.started(seed, 3);
        assertFailsOver(cluster, cluster.controller(), node -> node.machine.cutPower(), 3000);
    }

    @Test
    void aSilentBrokerIsFencedAndComesBackInTheSameRun() {
        var cluster = SimulatedCluster.started(1, 3);
        Node silent = cluster.others().get(0);
        long brokerEpoch = silent.session.brokerEpoch();
        assertFailsOver(cluster, silent, node -> cluster.sim.isolate(node.machine), 1700);

        cluster.sim.heal();
        cluster.awaitAll(node -> node.image().broker(silent.id).isLive());
        assertThat(silent.session.brokerEpoch()).isEqualTo(brokerEpoch);
    }

    @Test
    @Tag("A20")
    void aBrokenLinkFencesNobody() {
        var cluster = SimulatedCluster.started(1, 3);
        Topic before = cluster.create("orders", 6);
        cluster.sim.resetConnections(
                cluster.controller().machine, cluster.others().get(0).machine);
        cluster.sim.runFor(5000);
        assertThat(cluster.controller().image().topic("orders")).isEqualTo(before);
    }

    @Test
    @Tag("A20")
    void aControllerThatWasPausedFencesNobody() {
        var cluster = new SimulatedCluster(1, 3);
        cluster.settings = new ControllerSettings(50, 400, 0, Map.of());
        cluster.nodes.forEach(node -> node.start(true));
        cluster.awaitAll(Node::isReady);
        Topic before = cluster.create("orders", 6);

        cluster.controller().machine.pause(700); // longer than a lease, shorter than an election time-out
        cluster.sim.runFor(5000);
        assertThat(cluster.controller().image().topic("orders")).isEqualTo(before);
    }

    @Test
    @Tag("A20")
    void aJumpOfTheControllersClockFencesNobody() {
        var cluster = SimulatedCluster.started(1, 3);
        Topic before = cluster.create("orders", 6);
        for (long jumpMs : List.of(3_600_000L, -7_200_000L)) {
            cluster.controller().machine.jumpClock(jumpMs);
            cluster.sim.runFor(3000);
        }
        assertThat(cluster.controller().image().topic("orders")).isEqualTo(before);
    }

    @Test
    @Tag("A26")
    void aBrokerWhoseDiskFailsStaysFencedThoughItsHeartbeatsGoOn() {
        var cluster = SimulatedCluster.started(1, 4);
        Node failed = cluster.node(4);
        cluster.create("orders", 8);
        failed.session.reportDisk(DiskHealth.OFFLINE);
        cluster.sim.runUntil(() -> !failed.isReady(), 50);

        failed.session.reportDisk(DiskHealth.HEALTHY);
        cluster.controller().start(false);
        cluster.sim.runFor(5000);
        assertThat(failed.isReady()).isFalse();
        assertThat(failed.gauge("millrace.cluster.brokers.unhealthy")).isEqualTo(1);
        assertThat(failed.image().topic("orders").partitions())
                .allSatisfy(p -> assertThat(p.isr()).doesNotContain(4));

        failed.start(false);
        cluster.awaitAll(Node::isReady);
    }

    @Test
    void aStalledBrokerThatHasFallenBehindHoldsUpNoAnswer() {
        var cluster = SimulatedCluster.started(1, 5);
        Node stalled = cluster.node(4);
        stalled.machine.stallDisk(10 * PATIENCE_MS);
        stalled.session.reportDisk(DiskHealth.STALLED);
        Node restarted = cluster.node(5);
        restarted.rack = "x".repeat(1 << 19);
        for (int run = 0; run < 9; run++) { // more than is sent ahead of a disk
            restarted.start(true);
            cluster.sim.runUntil(restarted::isReady, PATIENCE_MS);
        }

        cluster.create("orders", 1);
        assertThat(restarted.image().broker(stalled.id).isLive()).isTrue();
        assertThat(stalled.image().topic("orders")).isNull();
        stalled.machine.resume();
        cluster.awaitAll(node -> node.image().topic("orders") != null);
    }

    @Test
    @Tag("A26")
    void aLeaderThatStaysStalledIsFencedSoThatAReplicaThatCannotCatchUpMayLead() {
        var cluster = SimulatedCluster.started(1, 5);
        Node stalled = cluster.node(4);
        var topic = new NewTopic("orders", NewTopic.DEFAULT, NewTopic.DEFAULT, List.of(List.of(4, 5)), Map.of());
        Result<CreatedTopic> created =
                cluster.call(done -> stalled.admin().createTopic(topic, false, PATIENCE_MS, done));
        PartitionId id = new PartitionId(created.value().id(), 0);
        cluster.node(5).start(false);
        stalled.session.reportDisk(DiskHealth.STALLED);
        cluster.sim.runFor(9_000);
        assertThat(stalled.image().partition(id).leader()).isEqualTo(4);

        cluster.sim.runFor(12_000);
        assertThat(stalled.image().partition(id).leader()).isEqualTo(5);
        assertThat(stalled.isReady()).isFalse();
        stalled.session.reportDisk(DiskHealth.HEALTHY);
        cluster.sim.runUntil(stalled::isReady, 100);
    }

    @Test
    @Tag("A20")
    void whereMostDisksStallNobodyIsFenced() {
        var cluster = SimulatedCluster.started(1, 3);
        cluster.others().forEach(node -> node.session.reportDisk(DiskHealth.STALLED));
        cluster.sim.runFor(PATIENCE_MS);
        assertThat(cluster.nodes).allMatch(Node::isReady);
    }

    @Test
    void aResignationCountsOnlyFromTheLeaderInItsOwnEpoch() {
        var cluster = SimulatedCluster.started(1, 3);
        Topic topic = cluster.create("orders", 1);
        PartitionId id = new PartitionId(topic.id(), 0);
        Node leader = cluster.node(topic.partition(0).leader());
        leader.session.resign(id, 1);
        cluster.node(topic.partition(0).replicas().get(1)).session.resign(id, 0);
        cluster.sim.runFor(100);
        assertThat(leader.image().topic("orders")).isEqualTo(topic);

        leader.session.resign(id, 0);
        leader.session.resign(id, 0);
        cluster.sim.runFor(100);
        assertThat(leader.image().partition(id).isr()).hasSize(2).doesNotContain(leader.id);
    }

    @Test
    void aPlannedStopHandsOverBeforeTheBrokerIsFenced() {
        var cluster = SimulatedCluster.started(1, 3);
        cluster.create("orders", 6);
        Node leaving = cluster.others().get(0);
        List<Standing> standings = new ArrayList<>();
        leaving.metadata
                .view()
                .watch(change -> standings.add(change.after().broker(leaving.id).standing()));

        AtomicBoolean stopped = new AtomicBoolean();
        leaving.session.stop(() -> stopped.set(true));
        cluster.sim.runUntil(stopped::get, 250);

        assertThat(leaving.image().topic("orders").partitions())
                .allSatisfy(p -> assertThat(p.isr()).doesNotContain(leaving.id).contains(p.leader()));
        cluster.sim.runFor(3000);
        assertThat(standings).containsExactly(Standing.STOPPING, Standing.FENCED);
    }

    @Test
    void aStopWithoutAQuorumGivesUp() {
        var cluster = SimulatedCluster.started(1, 3);
        cluster.node(1).machine.kill();
        cluster.node(2).machine.kill();
        AtomicBoolean stopped = new AtomicBoolean();
        cluster.node(3).session.stop(() -> stopped.set(true));
        assertThat(cluster.sim.tryRunUntil(stopped::get, 3100)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void afterAPowerCutOfAllNodesLeadersReturnToTheirPlacesInNewEpochs(long seed) {
        var cluster = SimulatedCluster.started(seed, 3);
        cluster.create("orders", 6);
        cluster.nodes.forEach(node -> node.machine.cutPower());
        cluster.nodes.forEach(node -> node.start(false));

        cluster.awaitAll(Node::isReady);
        cluster.awaitAll(node -> node.gauge("millrace.cluster.partitions.offline") == 0);
        assertThat(cluster.controller().image().topic("orders").partitions()).allSatisfy(p -> {
            assertThat(p.leader()).isEqualTo(p.replicas().get(0));
            assertThat(p.leaderEpoch()).isPositive();
        });
    }

    @Test
    void afterAPowerCutOfAllNodesTwoAreEnough() {
        var cluster = SimulatedCluster.started(1, 3);
        cluster.create("orders", 6);
        cluster.nodes.forEach(node -> node.machine.cutPower());
        cluster.node(1).start(false);
        cluster.node(2).start(false);

        cluster.awaitAll(node -> node.isReady() && !node.image().broker(3).isLive());
        cluster.awaitAll(node -> node.gauge("millrace.cluster.partitions.offline") == 0);
        assertThat(cluster.node(1).image().topic("orders").partitions())
                .extracting(PartitionState::leader)
                .containsOnly(1, 2);
    }

    @Test
    @Tag("A26")
    void aWipedBrokerRegistersOnceTheOldLeaseEndsAndCatchesUpFromASnapshot() {
        var cluster = SimulatedCluster.started(1, 4);
        for (int i = 0; i < 20; i++) {
            cluster.create("topic" + i, 4);
        }
        Node wiped = cluster.node(4);
        wiped.machine.cutPower();
        wiped.machine.wipeDisk();
        wiped.storageId = new UUID(2, 4);
        wiped.start(true);

        cluster.awaitAll(Node::isReady);
        assertThat(wiped.image().broker(4).storageId()).isEqualTo(wiped.storageId);
        assertThat(wiped.userTopics())
                .hasSize(20)
                .flatExtracting(Topic::partitions)
                .allSatisfy(p -> assertThat(p.isr()).doesNotContain(4));
    }

    @Test
    @Tag("A7")
    void isrProposalsAreTakenOrRefusedAcrossABrokenLink() {
        var cluster = SimulatedCluster.started(1, 3);
        Topic topic = cluster.create("orders", 6);
        Node leader = cluster.others().get(0);
        Node dead = cluster.controller();
        List<PartitionId> led = new ArrayList<>();
        for (int index = 0; index < 6; index++) {
            if (topic.partition(index).leader() == leader.id) {
                led.add(new PartitionId(topic.id(), index));
            }
        }
        dead.machine.kill();
        cluster.awaitAll(node -> !node.image().broker(dead.id).isLive());
        dead.start(false);
        cluster.awaitAll(Node::isReady);

        int partitionEpoch = leader.image().partition(led.get(1)).partitionEpoch();
        long epoch = dead.session.brokerEpoch();
        leader.session.proposeIsr(expansion(leader, led.get(0), dead.id, epoch));
        leader.session.proposeIsr(expansion(leader, led.get(1), dead.id, epoch - 1));
        cluster.sim.resetConnections(leader.machine, cluster.controller().machine);
        cluster.sim.runFor(1000);

        assertThat(leader.image().partition(led.get(0)).isr()).contains(dead.id);
        assertThat(leader.image().partition(led.get(1)).isr()).doesNotContain(dead.id);
        assertThat(leader.image().partition(led.get(1)).partitionEpoch()).isGreaterThan(partitionEpoch);
    }

    private static IsrProposal expansion(Node leader, PartitionId id, int member, long brokerEpoch) {
        PartitionState state = leader.image().partition(id);
        return new IsrProposal(
                id,
                state.leaderEpoch(),
                state.partitionEpoch(),
                Map.of(leader.id, BrokerSession.NO_EPOCH, member, brokerEpoch));
    }

    /** Within the limit, all others know that the victim is fenced; and it is the only one that ever is. */
    private static void assertFailsOver(SimulatedCluster cluster, Node victim, Consumer<Node> fault, long limitMs) {
        cluster.create("orders", 6);
        cluster.sim.runFor(1000);
        List<Node> rest = cluster.nodes.stream().filter(node -> node != victim).toList();
        fault.accept(victim);

        cluster.sim.runUntil(
                () -> rest.stream()
                        .noneMatch(node -> node.image().broker(victim.id).isLive()),
                limitMs);
        cluster.sim.runFor(PATIENCE_MS / 4);
        assertThat(rest.get(0).image().topic("orders").partitions()).allSatisfy(p -> {
            assertThat(p.isr()).hasSize(2).contains(p.leader()).doesNotContain(victim.id);
            assertThat(p.partitionEpoch()).isEqualTo(1);
        });
    }
}
