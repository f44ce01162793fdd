package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.doneAt;
import static dev.millrace.broker.ScriptedCluster.doubt;
import static dev.millrace.broker.ScriptedCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.records.Batch;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReplicationTest {
    private ScriptedCluster cluster;

    @BeforeEach
    void start() throws IOException {
        cluster = new ScriptedCluster(Map.of());
    }

    @Test
    void aWriteWaitsForEveryInSyncReplica() {
        cluster.isolate(3);
        var write = cluster.append(1, "x");
        cluster.sim.runFor(1000);
        assertThat(write.hasCome()).isFalse();
        assertThat(cluster.read(1)).isEmpty();

        cluster.sim.heal();
        assertThat(write.await()).isEqualTo(doneAt(0));
        assertThat(cluster.read(1)).containsExactly("x");
    }

    @Test
    void acksOneIsAnsweredWithoutFollowersButIsNotReadableYet() {
        cluster.isolate(1);
        assertThat(cluster.append(1, FIRST, batch("x"), Acks.LEADER).await()).isEqualTo(doneAt(0));
        assertThat(cluster.read(1)).isEmpty();
    }

    @Test
    void aRetryIsAnsweredWithTheFirstOffsetAndOnlyOnceThatCommits() {
        cluster.isolate(3);
        Batch batch = batch("x");
        batch.stamp(5, (short) 0, 0);
        var first = cluster.append(1, FIRST, batch, Acks.ALL);
        var retry = cluster.append(1, FIRST, batch, Acks.ALL);
        cluster.sim.runFor(500);
        assertThat(retry.hasCome()).isFalse();

        cluster.sim.heal();
        assertThat(List.of(first.await(), retry.await())).containsOnly(doneAt(0));
        assertThat(cluster.read(1)).containsExactly("x");
    }

    @Test
    void aDeposedLeaderFailsItsWritesAndTakesTheNewLeadersLog() {
        cluster.append(1, "committed").await();
        cluster.isolate(1);
        var lost = cluster.append(1, "private");
        cluster.sim.runFor(10);
        cluster.sim.resetConnections(cluster.node(1).machine, cluster.node(2).machine);
        cluster.sim.resetConnections(cluster.node(1).machine, cluster.node(3).machine);
        cluster.elect(2, 2, 3).tell(2, 3);
        cluster.append(2, "new").await();

        cluster.sim.heal();
        cluster.sim.runFor(1000);
        assertThat(lost.hasCome())
                .as("answered on the strength of a diverged follower")
                .isFalse();
        cluster.tell(1);
        assertThat(doubt(lost.await())).isEqualTo(ErrorCode.NOT_LEADER);

        cluster.sim.runFor(100);
        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(100);
        assertThat(cluster.read(1)).containsExactly("committed", "new");
    }

    @Test
    void pushesThatArriveAfterTheirEpochAreNotCounted() {
        cluster.elect(2, 2, 3).tell(2, 3);
        var stale = cluster.append(1, "stale");
        cluster.sim.runFor(1000);
        assertThat(stale.hasCome()).isFalse();
        assertThat(cluster.node(3).log().end()).isZero();
    }

    @Test
    void logsConvergeOverEpochsThatTheLeaderNeverSaw() {
        cluster.append(1, "shared").await();
        List.of(1, 2, 3).forEach(cluster::isolate);
        for (int turn = 0; turn < 4; turn++) {
            int leader = 1 + turn % 2;
            cluster.elect(leader, 1, 2, 3).tell(1, 2, 3);
            cluster.append(leader, FIRST, batch("turn" + turn), Acks.LEADER).await();
        }
        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.heal();
        cluster.append(1, "last").await();

        cluster.elect(2, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(1000);
        assertThat(cluster.read(2)).containsExactly("shared", "turn0", "turn2", "last");
    }

    @Test
    void aFollowerThatHearsOfTheLeaderLateIsMatchedThen() {
        cluster.elect(2, 1, 2, 3).tell(1, 2);
        var write = cluster.append(2, "x");
        cluster.sim.runFor(500);
        assertThat(write.hasCome()).isFalse();
        cluster.tell(3);
        assertThat(write.await()).isEqualTo(doneAt(0));
    }

    @Test
    void aFollowerFarBehindCatchesUpFromSegments() {
        cluster.isolate(3);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        cluster.sim.resetConnections(cluster.node(1).machine, cluster.node(3).machine);
        List<String> values =
                IntStream.range(0, 100).mapToObj(i -> i + "x".repeat(5000)).toList();
        values.forEach(value -> cluster.append(1, value).await());
        assertThat(cluster.node(1).log().isCached(0)).isFalse();

        cluster.sim.heal();
        cluster.sim.runUntil(() -> cluster.node(3).log().end() == 100, 5000);
        cluster.elect(3, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(100);
        assertThat(cluster.read(3)).isEqualTo(values);
    }

    @Test
    void aNewLeaderGivesNoEndOffsetUntilItKnowsWhatIsCommitted() {
        cluster.append(1, "x").await();
        cluster.isolate(2);
        cluster.elect(2, 2, 3).tell(2, 3);
        assertThat(cluster.find(2, 1, Logs.LATEST).failure().code()).isEqualTo(ErrorCode.OFFSET_NOT_AVAILABLE);

        cluster.sim.heal();
        cluster.sim.runFor(1000);
        assertThat(cluster.find(2, 1, Logs.LATEST).value().offset()).isEqualTo(1);
    }

    @Test
    void callersWithAnotherLeaderEpochAreRefused() {
        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        assertThat(cluster.find(1, 0, Logs.LATEST).failure().code()).isEqualTo(ErrorCode.FENCED_LEADER_EPOCH);
        assertThat(cluster.find(1, 2, Logs.LATEST).failure().code()).isEqualTo(ErrorCode.UNKNOWN_LEADER_EPOCH);
        assertThat(refusal(cluster.append(2, "x").await())).isEqualTo(ErrorCode.NOT_LEADER);
    }

    @Test
    void aReplicaOfALeaderlessPartitionReportsWhereItsLogEnds() {
        cluster.append(1, "x").await();
        cluster.sim.runFor(300);
        cluster.elect(PartitionState.NO_LEADER).tell(2);
        cluster.sim.runFor(10);
        assertThat(cluster.node(2).logEnds).contains(new BrokerSession.LogEnd(FIRST, 1, 0, 1, 0, 1, 0));
    }

    @Test
    void aStoppingLeaderFinishesItsWritesAndHoldsNewOnesUntilLeadershipMoves() {
        var inFlight = cluster.append(1, "x");
        cluster.node(1).broker.stop(() -> {});
        var late = cluster.append(1, "y");
        assertThat(cluster.stopsAskedFor).isEmpty();
        cluster.sim.runUntil(() -> !cluster.stopsAskedFor.isEmpty(), 1000);
        assertThat(inFlight.hasCome()).isTrue();
        assertThat(late.hasCome()).isFalse();

        cluster.elect(2, 2, 3).tell(1, 2, 3);
        assertThat(inFlight.await()).isEqualTo(doneAt(0));
        assertThat(refusal(late.await())).isEqualTo(ErrorCode.NOT_LEADER);
    }

    @Test
    void writesAreHeldInOrderWhileFollowersAreFarBehind() {
        cluster.isolate(3);
        String value = "x".repeat(1_000_000);
        var writes =
                IntStream.range(0, 20).mapToObj(i -> cluster.append(1, value)).toList();
        cluster.sim.runFor(1000);
        assertThat(cluster.node(1).log().end()).isEqualTo(17);

        cluster.sim.heal();
        assertThat(writes.stream().map(ScriptedCluster.Answer::await))
                .isEqualTo(
                        IntStream.range(0, 20).mapToObj(ScriptedCluster::doneAt).toList());
    }
}
