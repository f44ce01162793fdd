package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to stored segments in a whole cluster. The closing audit reads every replica's files with no help. */
@Tag("A23")
class SegmentRepairTest {
    private static final int IN_LENGTH = 10;
    private static final int IN_RECORD = 500;

    private final RottingCluster rotting = new RottingCluster(1, 0);
    private final SimulatedCluster cluster = rotting.cluster;
    private final SimulatedNode a = cluster.node(1);
    private final SimulatedNode b = cluster.node(2);
    private final SimulatedNode c = cluster.node(3);
    private final PartitionId orders = rotting.createTopic("orders", 1, 2, 3);

    @Test
    void aLeaderRepairsItselfWhileItsReaderWaits() {
        rotting.fill(orders, 100);
        rotting.flip(a, orders, 7, IN_RECORD);

        assertThat(fetch(a, orders, 7)).isNull();
        assertThat(cluster.state(orders).leaderEpoch()).isZero();
        assertThat(rotting.count(a, "storage.damage.repaired")).isEqualTo(1);
        cluster.verify();
    }

    @Test
    void replicasDamagedWithinOneIndexIntervalRepairEachOther() {
        PartitionId pair = rotting.createTopic("pair", 1, 2);
        rotting.fill(pair, 100);
        rotting.flip(a, pair, 5, IN_LENGTH);
        rotting.flip(a, pair, 2, IN_LENGTH);
        rotting.flip(b, pair, 4, IN_LENGTH);
        rotting.flip(b, pair, 1, IN_LENGTH);
        rotting.flip(a, pair, 0, IN_LENGTH);

        assertThat(fetch(a, pair, 6)).isNull();
        cluster.verify();
    }

    @Test
    void aLostFolderWaitsForTheOtherReplicaAndIsRefetched() {
        PartitionId pair = rotting.createTopic("pair", 1, 2);
        rotting.fill(pair, 600);
        a.machine().kill();
        rotting.deleteFolder(a, pair);
        b.machine().kill();
        cluster.simulation().runFor(3_000);
        a.start();
        cluster.simulation().runFor(15_000);
        assertThat(rotting.count(a, "storage.logs.stopped"))
                .as("while the peer is down")
                .isZero();

        b.start();
        cluster.await("the repair", () -> rotting.count(a, "storage.damage.open") == 0);
        assertThat(rotting.count(a, "broker.repair.fetched")).isGreaterThan(1 << 20);
        cluster.verify();
    }

    @Test
    void aRepairNeedsNoLeader() {
        rotting.fill(orders, 100);
        c.machine().kill();
        cluster.await("the ISR to shrink", () -> cluster.state(orders).isr().size() == 2);
        for (int id : List.of(1, 2)) {
            cluster.simulation()
                    .partition(cluster.node(id).machine(), cluster.node(101).machine());
        }
        cluster.simulation().runFor(5_000);
        rotting.deleteFolder(c, orders);
        c.start();

        cluster.await("the repair", () -> rotting.count(c, "storage.damage.repaired") > 0);
        cluster.await("c to be ready", c::isReady);
        assertThat(cluster.state(orders).leader()).isEqualTo(PartitionState.NO_LEADER);
        cluster.verify();
    }

    @Test
    void aFollowerCatchesUpOnceItsLeaderHasFoundAGoodCopy() {
        c.machine().kill();
        rotting.fill(orders, 100);
        rotting.flip(a, orders, 7, IN_LENGTH);
        cluster.simulation().partition(a.machine(), b.machine());
        c.start();
        cluster.simulation().runFor(8_000);
        assertThat(rotting.count(a, "storage.damage.open")).isEqualTo(1);
        assertThat(rotting.count(a, "storage.logs.stopped")).isZero();

        cluster.verify();
    }

    @Test
    void theOnlyCopyStopsItsLogAloneUntilItIsRestored() {
        PartitionId single = rotting.createTopic("single", 1);
        rotting.fill(single, 100);
        rotting.flip(a, single, 7, IN_RECORD);

        assertThat(fetch(a, single, 7).code()).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(fetch(a, single, 6)).isNull();
        assertThat(fetch(a, single, 8)).isNull();
        var refused =
                (AppendOutcome.Refused) cluster.produce(single).lastOutcome().orElseThrow();
        assertThat(refused.failure().message()).contains("topic single", "offsets 7 to", ".log", "backup");
        assertThat(cluster.produce(orders).wasAcknowledged()).isTrue();

        rotting.flip(a, single, 7, IN_RECORD);
        cluster.await("the log to resume", () -> rotting.count(a, "storage.logs.stopped") == 0);
        cluster.verify();
    }

    @Test
    @Tag("A28")
    void deletingTheDamagedRecordsOfTheOnlyCopyLetsItsLogResume() {
        PartitionId single = rotting.createTopic("single", 1);
        rotting.fill(single, 100);
        rotting.flip(a, single, 2, IN_RECORD);
        assertThat(fetch(a, single, 2).code()).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(rotting.count(a, "storage.logs.stopped")).isEqualTo(1);

        cluster.ledger().account(single).partition.retention().allowBelow(3);
        Result<Long> start = cluster.ask(
                a, answer -> a.service().localLogs().deleteBefore(single, Logs.ANY_LEADER_EPOCH, 3, 1_000, answer));
        assertThat(start.value()).isEqualTo(3);
        cluster.await("the repair", rotting::isWhole);
        assertThat(fetch(a, single, 3)).isNull();
        assertThat(cluster.produce(single).wasAcknowledged()).isTrue();
    }

    @Test
    void withEveryCopyDamagedTheLeaderStaysAndOneRestoredFileMendsAll() {
        rotting.fill(orders, 100);
        cluster.brokers().forEach(node -> rotting.flip(node, orders, 7, IN_RECORD));
        assertThat(fetch(a, orders, 7).code()).isEqualTo(ErrorCode.STORAGE_ERROR);
        cluster.simulation().runFor(25_000);
        assertThat(cluster.state(orders).leaderEpoch()).isZero();
        assertThat(cluster.brokers()).allMatch(node -> rotting.count(node, "storage.logs.stopped") == 1);

        rotting.flip(c, orders, 7, IN_RECORD);
        cluster.await("the repairs", rotting::isWhole);
        cluster.verify();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLeaderWhoseDamagedTailNobodyGotGivesWay(boolean followersCrash) {
        rotting.fill(orders, 10);
        cluster.simulation().isolate(b.machine());
        cluster.simulation().isolate(c.machine());
        List<Write> stranded = rotting.send(orders, 100);
        cluster.simulation().runFor(5_000);
        assertThat(stranded).noneMatch(Write::wasAcknowledged);
        assertThat(cluster.leader(orders)).isEqualTo(a);
        rotting.flip(a, orders, 12, IN_LENGTH);
        cluster.simulation().heal();
        for (SimulatedNode follower : followersCrash ? List.of(b, c) : List.<SimulatedNode>of()) {
            follower.machine().cutPower();
            follower.start();
        }

        cluster.awaitSuccessor(a, orders);
        cluster.await("the tail to be cut", rotting::isWhole);
        cluster.verify();
    }

    @Test
    @Tag("A27")
    void aReaderThatLeavesInTheMiddleOfAReadDisturbsNoOther() {
        rotting.fill(orders, 100);
        a.machine().stallDisk(100);
        Subscription leaving = subscribe(a, orders, 0);
        leaving.poll(0, 1 << 20, 0, news -> assertThat(news).isEmpty());
        a.machine().loop().schedule(10, leaving::close);

        assertThat(fetch(a, orders, 0)).isNull();
        cluster.verify();
    }

    private Subscription subscribe(SimulatedNode node, PartitionId partition, long offset) {
        Subscription subscription = node.service().localLogs().subscribe();
        subscription.seek(partition, Logs.ANY_LEADER_EPOCH, offset, 1);
        return subscription;
    }

    /** Why the batch at the offset could not be read, or null. */
    private Failure fetch(SimulatedNode node, PartitionId partition, long offset) {
        try (Subscription subscription = subscribe(node, partition, offset)) {
            List<Fetched> news = cluster.ask(node, answer -> subscription.poll(0, 1, 0, answer));
            Fetched fetched = news.get(0);
            assertThat(fetched.batches().isReadable()).isEqualTo(fetched.failure() == null);
            fetched.batches().release();
            return fetched.failure();
        }
    }
}
