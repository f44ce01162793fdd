package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.doneAt;
import static dev.millrace.broker.ScriptedCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ErrorCode;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Leadership that moves while the leader is well. */
class HandOverTest {
    private final ScriptedCluster cluster;

    HandOverTest() throws IOException {
        cluster = new ScriptedCluster(Map.of());
    }

    @Test
    void writesInFlightReachTheSuccessorAndLaterOnesAreRefusedUnwritten() {
        var early = cluster.append(1, FIRST, batch("early"), Acks.LEADER);
        cluster.nameSuccessor(2).tell(1, 2, 3);
        var late = cluster.append(1, FIRST, batch("late"), Acks.LEADER);
        assertThat(cluster.node(1).drained).doesNotContain(FIRST);

        cluster.sim.runUntil(() -> cluster.node(1).drained.contains(FIRST), HandOver.DRAIN_MS / 2);
        assertThat(late.hasCome()).isFalse();
        cluster.elect(2, 1, 2, 3).tell(1, 2, 3);

        assertThat(early.await()).isEqualTo(doneAt(0));
        assertThat(refusal(late.await())).isEqualTo(ErrorCode.NOT_LEADER);
        cluster.sim.runFor(300);
        assertThat(cluster.read(2)).containsExactly("early");
    }

    @Test
    void aSilentFollowerDelaysTheMoveOnlyBriefly() {
        cluster.isolate(3);
        cluster.append(1, "stuck");
        cluster.nameSuccessor(2).tell(1);
        cluster.sim.runFor(HandOver.DRAIN_MS + 10);
        assertThat(cluster.node(1).drained).containsOnlyOnce(FIRST);
    }

    @Test
    void heldWritesKeepTheirOrderWhenTheMoveIsCalledOff() {
        cluster.nameSuccessor(2).tell(1);
        cluster.append(1, "a");
        cluster.append(1, "b");
        cluster.nameSuccessor(PartitionState.NO_LEADER).tell(1);
        cluster.append(1, "c").await();
        assertThat(cluster.read(1)).containsExactly("a", "b", "c");
    }

    @Test
    void writesGoOnIfTheControllerNeverEndsTheMove() {
        cluster.nameSuccessor(2).tell(1);
        assertThat(cluster.append(1, "x").await()).isEqualTo(doneAt(0));
    }

    @Test
    void aLeaderThatReturnsAfterAnUncleanElectionGivesUpWhatItHadCommitted() {
        cluster.append(1, "kept").await();
        cluster.isolate(3);
        cluster.setIsr(1, 2).tell(1, 2);
        cluster.append(1, "lost").await();
        cluster.append(1, "lost too").await();

        cluster.elect(3, 3).tell(1, 2, 3);
        cluster.append(3, FIRST, batch("new"), Acks.LEADER).await();
        cluster.sim.heal();
        cluster.sim.runFor(5000);
        assertThat(cluster.node(1).log().end()).isEqualTo(2);
        assertThat(cluster.node(1).log().highWatermark()).isLessThanOrEqualTo(1);

        cluster.elect(1, 1, 3).tell(1, 2, 3);
        cluster.sim.runFor(300);
        assertThat(cluster.read(1)).containsExactly("kept", "new");
    }
}
