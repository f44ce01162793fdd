package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.storage.DataFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole clusters whose disks fill, fail or stall, and what they may delete. */
class DiskStoriesTest {
    private final Simulation sim = new Simulation(1);
    private SimulatedCluster cluster;
    private PartitionId orders;

    /** One partition, led by node 1. */
    private void start(Shape shape) {
        cluster = new SimulatedCluster(sim, shape);
        orders = create("orders");
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
    }

    @Test
    @Tag("A25")
    void replicasThatFillTogetherSaySoAndAreCuredByADeletion() {
        start(Shape.combined(3));
        PartitionId bulk = create("bulk");
        cluster.brokers().forEach(node -> leaveFree(node, (2 << 20) + node.id() * 50_000));
        for (int i = 0; i < 200; i++) {
            long sentMs = sim.nowMs();
            Write write = sendLarge(bulk);
            assertThat(sim.nowMs() - sentMs).isLessThan(500);
            if (!write.wasAcknowledged()) {
                assertThat(failureOf(write).code()).isIn(ErrorCode.DISK_FULL, ErrorCode.NOT_LEADER);
            }
        }
        sim.runFor(3_000);
        Write refused = cluster.produce(orders);
        assertThat(refused.wasRefused()).isTrue();
        assertThat(failureOf(refused).message()).containsPattern("on broker \\d, the data folder /data/millrace has");

        cluster.deleteTopic("bulk");
        sim.runFor(3_000);
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();
        cluster.verify();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("A25")
    void aClusterWithNoFreeByteRestartsAndIsRead(boolean planned) {
        start(Shape.combined(3));
        for (int i = 0; i < 10; i++) {
            assertThat(sendLarge(orders).wasAcknowledged()).isTrue();
        }
        cluster.brokers().forEach(node -> node.machine().setDiskCapacity(0));
        if (planned) {
            cluster.brokers().forEach(SimulatedNode::stop);
            cluster.await("all to stop", () -> cluster.brokers().stream().allMatch(SimulatedNode::stoppedAsPlanned));
        } else {
            cluster.brokers().forEach(node -> node.machine().cutPower());
        }
        cluster.brokers().forEach(SimulatedNode::start);

        var reader = new Reader(cluster, orders);
        cluster.await("all records to be read", () -> reader.end() == 11);
        reader.stop();
        assertThat(failureOf(cluster.produce(orders)).code()).isEqualTo(ErrorCode.DISK_FULL);

        cluster.brokers().forEach(node -> leaveFree(node, 1 << 30));
        cluster.verify();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    @Tag("A25")
    void oneFullReplicaHoldsUpWritesBrieflyAndStaysOutUntilItHasRoom(int victim) {
        start(Shape.combined(3));
        var producer = new Producer(cluster, orders, Producer.Route.DIRECT);
        leaveFree(cluster.node(victim), 400_000);
        cluster.await("it to leave the ISR", () -> !cluster.state(orders).isr().contains(victim));
        sim.runFor(2_000);
        int partitionEpoch = cluster.state(orders).partitionEpoch();
        sim.runFor(5_000);
        assertThat(cluster.state(orders).partitionEpoch()).isEqualTo(partitionEpoch);

        leaveFree(cluster.node(victim), 1 << 30);
        cluster.await("it to rejoin", () -> cluster.state(orders).isr().contains(victim));
        producer.finish();
        assertThat(producer.longestStallMs()).isLessThan(500);
        cluster.verify();
    }

    @Test
    @Tag("A25")
    void aLeaderWithRoomNamesItsFullFollowers() {
        start(Shape.combined(3));
        leaveFree(cluster.node(2), 0);
        leaveFree(cluster.node(3), 0);
        sim.runFor(500);
        Write write = cluster.produce(orders);
        assertThat(write.wasRefused()).isTrue();
        assertThat(failureOf(write).code()).isEqualTo(ErrorCode.DISK_FULL);
        assertThat(failureOf(write).message()).contains("on broker 2");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    @Tag("A22")
    @Tag("A26")
    void aFailedFolderLosesItsPartitionsWhileItsNodeStaysUpAndForwards(int victim) {
        start(Shape.separate(1, 3));
        SimulatedNode node = cluster.node(victim);
        var producer = new Producer(cluster, orders, Producer.Route.DIRECT);
        node.machine().failNextSync();
        cluster.await("it to be fenced", () -> !cluster.image().broker(victim).isLive());
        sim.runFor(3_000);
        producer.finish();
        assertThat(producer.longestStallMs()).isLessThan(1_000);
        assertThat(cluster.state(orders).isr()).doesNotContain(victim);

        Write forwarded = cluster.newWrite(orders, 1, 100);
        Connection.routed(node).append(forwarded, 1_000, outcome -> {});
        cluster.await("the forwarded write", forwarded::wasAcknowledged);

        node.stop();
        sim.runUntil(node::stoppedAsPlanned, 1_000);
        cluster.verify();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    @Tag("A11")
    void aStalledNodeGivesWayAndNoHealthyOneLeavesTheIsr(int victim) {
        start(Shape.combined(3));
        var producer = new Producer(cluster, orders, Producer.Route.DIRECT);
        sim.runFor(100);
        cluster.node(victim).machine().stallDisk(8_000);
        List<Integer> healthy =
                cluster.shape().brokers().stream().filter(id -> id != victim).toList();
        for (int look = 0; look < 160; look++) {
            sim.runFor(50);
            assertThat(cluster.state(orders).isr()).containsAll(healthy);
        }
        assertThat(cluster.state(orders).leader()).isIn(healthy);
        producer.finish();
        assertThat(producer.longestStallMs()).isLessThan(3_000);
        cluster.verify();
    }

    @Test
    @Tag("A13")
    @Tag("A18")
    void aBrokerDeletesALogOnlyOnceItHasCaughtUp() {
        start(Shape.separate(1, 3));
        SimulatedNode node = cluster.node(3);
        node.machine().kill();
        cluster.deleteTopic("orders");
        PartitionId recreated = create("orders");
        sim.isolate(node.machine());
        node.start();
        sim.runFor(10_000);
        assertThat(holds(node, orders)).isTrue();

        assertThat(cluster.produce(recreated).acknowledgedOffset()).hasValue(0);
        cluster.healAndSettle();
        assertThat(holds(node, orders)).isFalse();
        cluster.verify();
    }

    @Test
    @Tag("A18")
    void aBrokerThatLostItsMetadataDeletesNothingOnTheWordOfAnotherCluster() throws IOException {
        start(Shape.separate(1, 3));
        Machine machine = cluster.node(3).machine();
        cluster.nodes().forEach(node -> node.machine().kill());
        for (Path file : machine.files()) {
            if (file.startsWith("/data/millrace/metadata")) {
                machine.disk().delete(file);
            }
        }
        SimulatedNode voter = cluster.node(cluster.shape().voters().get(0));
        voter.machine().wipeDisk();
        voter.start();
        cluster.await("a new cluster", voter::isController);

        cluster.node(3).start();
        sim.runFor(10_000);
        assertThat(cluster.node(3).isReady()).isFalse();
        assertThat(holds(cluster.node(3), orders)).isTrue();
    }

    @Test
    void lostLogsAreRememberedUntilTheControllerHasHeardOfThem() throws IOException {
        start(Shape.separate(1, 3));
        SimulatedNode node = cluster.node(3);
        node.machine().kill();
        node.machine().disk().delete(Path.of("/data/millrace/journal"));
        sim.isolate(node.machine());
        node.start();
        sim.runFor(3_000);
        assertThat(killAndReadLostLogs(node)).isEqualTo(LostLogs.ALL);

        cluster.healAndSettle();
        sim.runFor(100);
        assertThat(killAndReadLostLogs(node)).isEqualTo(LostLogs.NONE);
        cluster.verify();
    }

    private static LostLogs killAndReadLostLogs(SimulatedNode node) throws IOException {
        node.machine().kill();
        try (var folder = DataFolder.open(node.machine().disk(), Path.of("/data"), node.id(), () -> new UUID(0, 0))) {
            return folder.lostLogs();
        }
    }

    private PartitionId create(String name) {
        var topic = new NewTopic(name, NewTopic.DEFAULT, NewTopic.DEFAULT, List.of(List.of(1, 2, 3)), Map.of());
        return cluster.createTopic(topic).get(0);
    }

    private Write sendLarge(PartitionId partition) {
        Write write = cluster.newWrite(partition, 1, 20_000);
        Connection.direct(cluster.leader(partition)).append(write, 10_000, outcome -> {});
        cluster.await("an answer to " + write, () -> write.lastOutcome().isPresent());
        return write;
    }

    private static Failure failureOf(Write write) {
        AppendOutcome outcome = write.lastOutcome().orElseThrow();
        return outcome instanceof AppendOutcome.Refused refused
                ? refused.failure()
                : ((AppendOutcome.Unknown) outcome).failure();
    }

    private static void leaveFree(SimulatedNode node, long bytes) {
        node.machine().setDiskCapacity(node.machine().diskUsedBytes() + bytes);
    }

    private static boolean holds(SimulatedNode node, PartitionId partition) {
        return node.machine().files().stream().anyMatch(file -> file.toString().contains(partition.toString()));
    }
}
