package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.doneAt;
import static dev.millrace.broker.ScriptedCluster.doubt;
import static dev.millrace.broker.ScriptedCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class IsrTest {
    private ScriptedCluster cluster;

    @BeforeEach
    void start() throws IOException {
        cluster = new ScriptedCluster(Map.of());
    }

    @Test
    void aStalledFollowerHoldsUpWritesUntilTheControllerHasDroppedIt() {
        cluster.isolate(3);
        var write = cluster.append(1, "x");
        cluster.sim.runFor(1900);
        assertThat(proposals()).isEmpty();
        cluster.sim.runFor(300);
        assertThat(proposals()).containsExactly(Set.of(1, 2));
        cluster.sim.runFor(1000);
        assertThat(write.hasCome()).isFalse();

        cluster.setIsr(1, 2).tell(1);
        assertThat(write.await()).isEqualTo(doneAt(0));
    }

    @Test
    void aLeaderThatHearsNoFollowerResignsAndDropsNobody() {
        cluster.isolate(1);
        cluster.append(1, "x");
        cluster.sim.runFor(2200);
        assertThat(cluster.node(1).resignations).containsExactly(FIRST);
        assertThat(proposals()).isEmpty();
    }

    @Test
    void followersThatAreSlowButAnswerAreDroppedAndTheLeaderStays() {
        cluster.node(2).machine.stallDisk(10_000);
        cluster.node(3).machine.stallDisk(10_000);
        cluster.append(1, "x");
        cluster.sim.runFor(5000);
        assertThat(proposals()).containsExactly(Set.of(1));
        assertThat(cluster.node(1).resignations).isEmpty();
    }

    @Test
    void aLeaderThatMakesTheMinimumAloneStays() throws IOException {
        cluster = new ScriptedCluster(Map.of("min.insync.replicas", "1"));
        cluster.isolate(1);
        cluster.append(1, "x");
        cluster.sim.runFor(5000);
        assertThat(proposals()).containsExactly(Set.of(1));
        assertThat(cluster.node(1).resignations).isEmpty();
    }

    @Test
    void anIdlePartitionDropsNobody() {
        cluster.append(1, "x").await();
        cluster.isolate(3);
        cluster.sim.runFor(10_000);
        assertThat(proposals()).isEmpty();
    }

    @Test
    void aLeaderThatWasPausedBlamesNoFollower() {
        var write = cluster.append(1, "x");
        cluster.node(1).machine.pause(2500);
        assertThat(write.await()).isEqualTo(doneAt(0));
        cluster.sim.runFor(500);
        assertThat(proposals()).isEmpty();
    }

    @Test
    void aProposedMemberIsWaitedForBeforeTheControllerAnswers() {
        cluster.setIsr(1, 2).tell(1, 2, 3);
        cluster.sim.runUntil(() -> !proposals().isEmpty(), 1000);
        assertThat(cluster.node(1).proposals.get(0).brokerEpochs()).containsEntry(3, 103L);

        cluster.isolate(3);
        var write = cluster.append(1, "x");
        cluster.sim.runFor(5000);
        assertThat(write.hasCome()).isFalse();

        cluster.setIsr(1, 2).tell(1);
        assertThat(write.await()).isEqualTo(doneAt(0));
    }

    @Test
    void aFollowerThatWasDroppedWaitsBeforeItRejoins() {
        cluster.isolate(3);
        cluster.append(1, "x");
        cluster.sim.runUntil(() -> !proposals().isEmpty(), 3000);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        cluster.sim.heal();
        cluster.sim.runFor(1900);
        assertThat(proposals()).containsExactly(Set.of(1, 2));
        cluster.sim.runFor(300);
        assertThat(proposals()).containsExactly(Set.of(1, 2), Set.of(1, 2, 3));
    }

    @Test
    void belowTheMinimumNothingCommits() {
        cluster.isolate(1);
        var caught = cluster.append(1, "x");
        cluster.setIsr(1).tell(1);
        assertThat(doubt(caught.await())).isEqualTo(ErrorCode.NOT_ENOUGH_REPLICAS);
        assertThat(refusal(cluster.append(1, "y").await())).isEqualTo(ErrorCode.NOT_ENOUGH_REPLICAS);
        assertThat(cluster.append(1, FIRST, batch("z"), Acks.LEADER).await()).isEqualTo(doneAt(1));
        assertThat(cluster.read(1)).isEmpty();

        cluster.sim.heal();
        cluster.setIsr(1, 2).tell(1);
        cluster.sim.runFor(1000);
        assertThat(cluster.read(1)).containsExactly("x", "z");
    }

    @Test
    void retriesBelowTheMinimumDoNotHoldBackOtherWrites() {
        cluster.isolate(1);
        cluster.sim.runFor(10_000); // until the links have closed, so that the leader has no follower to look after
        cluster.setIsr(1).tell(1);
        var batch = batch("x".repeat(1_000_000));
        batch.stamp(5, (short) 0, 0);
        for (int i = 0; i < 20; i++) {
            assertThat(cluster.append(1, FIRST, batch, Acks.LEADER).await()).isEqualTo(doneAt(0));
            cluster.sim.runFor(200);
        }
    }

    @Test
    void aFollowerThatRegistersAgainInTheSameRunRejoinsUnderItsNewEpoch() {
        cluster.node(3).brokerEpoch = 203;
        cluster.setIsr(1, 2).tell(1, 2, 3);
        cluster.sim.runFor(1000);
        assertThat(cluster.node(1).proposals)
                .isNotEmpty()
                .allSatisfy(proposal -> assertThat(proposal.brokerEpochs()).containsEntry(3, 203L));
    }

    @Test
    void aWriteThatCannotCommitTimesOutAsUnknown() {
        cluster.isolate(1);
        assertThat(doubt(cluster.append(1, "x").await())).isEqualTo(ErrorCode.TIMED_OUT);
    }

    private List<Set<Integer>> proposals() {
        return cluster.node(1).proposals.stream()
                .filter(proposal -> proposal.partition().equals(FIRST))
                .map(proposal -> proposal.brokerEpochs().keySet())
                .toList();
    }
}
