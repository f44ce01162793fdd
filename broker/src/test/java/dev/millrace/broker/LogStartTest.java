package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.INTERNAL;
import static dev.millrace.broker.ScriptedCluster.batch;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A28")
class LogStartTest {
    private ScriptedCluster cluster;

    @BeforeEach
    void start() throws IOException {
        cluster = new ScriptedCluster(Map.of());
        write(1, "a", "b", "c");
    }

    @Test
    void deletedRecordsStayGoneAfterAPowerCutAndAFailover() throws IOException {
        assertThat(cluster.deleteBefore(1, 2).await().value()).isEqualTo(2);
        for (int nodeId = 1; nodeId <= 3; nodeId++) {
            cluster.node(nodeId).machine.cutPower();
            cluster.node(nodeId).restart();
        }
        assertThat(cluster.starts()).containsOnly(2L);

        cluster.elect(3, 1, 2, 3).tell(1, 2, 3);
        assertThat(earliest(3)).isEqualTo(2);
        assertThat(cluster.read(3)).containsExactly("c");
    }

    @Test
    void nobodyHearsOfAStartThatAnInSyncReplicaLacks() {
        cluster.isolate(3);
        var deletion = cluster.deleteBefore(1, 2);
        var earliest = cluster.<Result<Logs.FoundOffset>>answer();
        cluster.node(1).logs().findOffset(FIRST, Logs.ANY_LEADER_EPOCH, Logs.EARLIEST, earliest);
        Subscription reader = cluster.node(1).logs().subscribe();
        reader.seek(FIRST, Logs.ANY_LEADER_EPOCH, 0, 1 << 20);
        var fetch = cluster.poll(reader, 1, 1 << 20, 30_000);
        cluster.sim.runFor(1000);
        assertThat(List.of(deletion.hasCome(), earliest.hasCome(), fetch.hasCome()))
                .containsOnly(false);

        cluster.sim.heal();
        assertThat(deletion.await().value()).isEqualTo(2);
        assertThat(earliest.await().value().offset()).isEqualTo(2);
        assertThat(fetch.await().get(0).failure().code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void aFollowerThatHoldsUpADeletionLeavesTheIsr() {
        cluster.isolate(3);
        var deletion = cluster.deleteBefore(1, Logs.LATEST);
        assertThat(awaitProposal(1)).containsExactly(1, 2);

        cluster.setIsr(1, 2).tell(1, 2);
        assertThat(deletion.await().value()).isEqualTo(3);
    }

    @Test
    void aDeletionWaitsForEligibleReplicasButReadersDoNot() {
        cluster.cutOff(1);
        cluster.setIsr(1).keepEligible(2).tell(1, 2, 3);
        var deletion = cluster.deleteBefore(1, 2);
        assertThat(earliest(1)).isEqualTo(2);
        assertThat(deletion.await().failure().code()).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(deletion.await().failure().message()).contains("brokers [2]");

        cluster.sim.heal();
        assertThat(cluster.deleteBefore(1, 2).await().value()).isEqualTo(2);
    }

    @Test
    void aFollowerWithEveryRecordJoinsANewLeadersIsrOnlyOnceItHasTheStart() {
        drop(3);
        cluster.deleteBefore(1, 2).await();
        cluster.sim.heal();
        cluster.cutOff(1);
        cluster.elect(2, 1, 2).tell(2, 3);
        assertThat(awaitProposal(2)).contains(3);
        assertThat(cluster.starts()).containsOnly(2L);
    }

    @Test
    void aDeposedLeaderConfirmsNoDeletion() {
        cluster.elect(2, 2, 3).tell(2, 3);
        var deletion = cluster.deleteBefore(1, 2);
        cluster.sim.runFor(1000);
        cluster.tell(1);
        assertThat(deletion.await().failure().code()).isEqualTo(ErrorCode.NOT_LEADER);
    }

    @Test
    void onlyCommittedRecordsOfTopicsThatDeleteCanBeDeleted() {
        cluster.isolate(3);
        cluster.append(1, FIRST, batch("uncommitted"), Acks.LEADER).await();
        assertThat(cluster.deleteBefore(1, 4).await().failure().code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
        assertThat(cluster.deleteBefore(1, -2).await().failure().code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
        assertThat(cluster.deleteBefore(2, 1).await().failure().code()).isEqualTo(ErrorCode.NOT_LEADER);

        var internal = cluster.<Result<Long>>answer();
        cluster.node(1).logs().deleteBefore(INTERNAL, Logs.ANY_LEADER_EPOCH, 0, 1000, internal);
        assertThat(internal.await().failure().code()).isEqualTo(ErrorCode.INVALID_TOPIC_NAME);

        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        assertThat(cluster.deleteBefore(1, Logs.LATEST).await().failure().code())
                .isEqualTo(ErrorCode.OFFSET_NOT_AVAILABLE);

        cluster.configure(Map.of("cleanup.policy", "compact")).tell(1);
        assertThat(cluster.deleteBefore(1, 1).await().failure().code()).isEqualTo(ErrorCode.POLICY_VIOLATION);
        assertThat(cluster.starts()).containsOnly(0L);
    }

    @Test
    void aLowerOffsetIsAnsweredWithTheStartThatHolds() {
        cluster.deleteBefore(1, 2).await();
        assertThat(cluster.deleteBefore(1, 1).await().value()).isEqualTo(2);
    }

    @Test
    void aFollowerBelowTheStartBeginsAnewInsideABatch() {
        drop(3);
        var three = new BatchBuilder();
        List.of('d', 'e', 'f').forEach(value -> three.append(1000, null, new byte[] {(byte) value.charValue()}));
        cluster.append(1, FIRST, three.build(Codec.NONE), Acks.ALL).await();
        write(1, "g");
        cluster.deleteBefore(1, 4).await();

        rejoin(1);
        cluster.elect(3, 1, 2, 3).tell(1, 2, 3);
        assertThat(earliest(3)).isEqualTo(4);
        assertThat(cluster.read(3)).containsExactly("d", "e", "f", "g");
        assertThat(cluster.node(3).count("restarts", "cause", "behind")).isEqualTo(1);
    }

    @Test
    void aFollowerThatBeganAnewKnowsTheProducersAndTheEpochOfWhatWasDeleted() {
        drop(3);
        cluster.elect(2, 1, 2).tell(1, 2);
        Batch once = batch("once");
        once.stamp(5, (short) 0, 0);
        cluster.append(2, FIRST, once, Acks.ALL).await();
        cluster.deleteBefore(2, Logs.LATEST).await();
        rejoin(2);

        cluster.elect(PartitionState.NO_LEADER).tell(3);
        cluster.sim.runFor(100);
        assertThat(cluster.node(3).logEnds).contains(new BrokerSession.LogEnd(FIRST, 2, 1, 4, 1, 4, 4));

        cluster.elect(3, 1, 2, 3).tell(1, 2, 3);
        assertThat(cluster.append(3, FIRST, once, Acks.ALL).await()).isEqualTo(new AppendOutcome.Done(3, 4, -1));
        assertThat(cluster.node(3).log().end()).isEqualTo(4);
    }

    @Test
    void aPrivateTailIsDroppedThoughTheLeaderHasDeletedTheEpochWhereItBegan() {
        cluster.cutOff(1);
        for (int i = 0; i < 5; i++) {
            cluster.append(1, FIRST, batch("private"), Acks.LEADER).await();
        }
        cluster.elect(2, 2, 3).tell(1, 2, 3);
        write(2, "d", "e", "f");
        cluster.deleteBefore(2, 5).await();

        rejoin(2);
        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(100);
        assertThat(cluster.read(1)).containsExactly("f");
    }

    @Test
    void aNewLeaderAdoptsTheStartThatOnlyAFollowerHeardOf() {
        cluster.sim.partition(cluster.node(1).machine, cluster.node(2).machine);
        cluster.deleteBefore(1, 2);
        cluster.sim.runFor(100);
        cluster.cutOff(1);
        assertThat(cluster.starts()).containsExactly(2L, 0L, 2L);

        cluster.elect(2, 2, 3).tell(2, 3);
        cluster.sim.runFor(100);
        assertThat(cluster.read(2)).containsExactly("c");
    }

    @Test
    void aStartFromALostHistoryDeletesNothingOfAnUncleanLeaders() {
        drop(3);
        write(1, "lost", "lost");
        cluster.deleteBefore(1, 5).await();
        cluster.configure(Map.of("min.insync.replicas", "1")).elect(3, 3).tell(1, 2, 3);
        write(3, "d", "e", "f");

        rejoin(3);
        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(100);
        assertThat(cluster.read(1)).containsExactly("a", "b", "c", "d", "e", "f");
        assertThat(cluster.node(1).count("restarts", "cause", "diverged")).isEqualTo(1);
    }

    @Test
    void aFollowerThatIsCatchingUpSkipsWhatIsDeletedMeanwhile() {
        drop(3);
        for (int i = 0; i < 60; i++) {
            write(1, "x".repeat(5000));
        }
        cluster.node(1).machine.stallDisk(1800);
        cluster.sim.heal();
        cluster.sim.runFor(1500);
        cluster.deleteBefore(1, 62).await();

        rejoin(1);
        assertThat(cluster.starts()).containsOnly(62L);
        assertThat(cluster.node(3).log().end()).isEqualTo(63);
    }

    private void write(int leader, String... values) {
        for (String value : values) {
            assertThat(cluster.append(leader, value).await()).isInstanceOf(AppendOutcome.Done.class);
        }
    }

    private long earliest(int leader) {
        return cluster.find(leader, Logs.ANY_LEADER_EPOCH, Logs.EARLIEST)
                .value()
                .offset();
    }

    private void drop(int follower) {
        cluster.cutOff(follower);
        cluster.setIsr(1, 2).tell(1, 2, 3);
    }

    private void rejoin(int leader) {
        cluster.sim.heal();
        cluster.tell(1, 2, 3);
        cluster.sim.runFor(2000);
        assertThat(cluster.node(leader).proposedIsr()).hasSizeGreaterThan(1);
    }

    private Set<Integer> awaitProposal(int leader) {
        cluster.sim.runUntil(() -> !cluster.node(leader).proposedIsr().isEmpty(), 5000);
        return cluster.node(leader).proposedIsr();
    }
}
