package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.SECOND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.DiskHealth;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.storage.Log;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** In each story broker 3 holds the key {@code gone}, and is away while the others compact. */
@Tag("A29")
class RemovalBoundTest {
    private static final Map<String, String> COMPACTED = Map.of(
            "cleanup.policy", "compact",
            "segment.ms", "100",
            "max.compaction.lag.ms", "100",
            "min.cleanable.dirty.ratio", "0",
            "delete.retention.ms", "100");
    private static final long COMPACTION_MS = 4000;

    private ScriptedCluster cluster;

    @BeforeEach
    void start() throws IOException {
        cluster = new ScriptedCluster(COMPACTED);
        put(1, "gone", "1");
        put(1, "kept", "1");
    }

    @Test
    void aTombstoneWaitsForAnAbsentReplica() {
        deleteWithoutThree();
        cluster.sim.runFor(COMPACTION_MS);
        assertThat(cluster.readEntries(1)).containsExactly("kept=1", "gone=null");

        rejoinThree(1);
        assertThat(readFrom(1)).containsExactly("kept=1");
        assertThat(readFrom(3)).containsExactly("kept=1");
        assertThat(rebuilds()).isZero();
    }

    @Test
    void aReplicaThatOutstaysTheLimitRebuilds() {
        outstay();
        assertThat(cluster.node(1).count("absences")).isEqualTo(1);

        rejoinThree(1);
        assertThat(readFrom(3)).containsExactly("kept=1");
        assertThat(rebuilds()).isEqualTo(1);
    }

    @Test
    void electionsDoNotBeginTheCountOfAnAbsenceAgain() {
        cluster.fence(3);
        deleteWithoutThree();
        for (int leader : List.of(2, 1, 2)) {
            cluster.sim.runFor(ScriptedCluster.SETTINGS.replicaAbsenceMs() / 3);
            assertThat(log(leader).removalBound()).isZero();
            cluster.elect(leader, 1, 2).tell(1, 2);
        }
        cluster.sim.runFor(COMPACTION_MS);
        assertThat(cluster.readEntries(2)).containsExactly("kept=1");
    }

    @Test
    void oneThatHasTheTombstoneButNeverCompactedRebuildsToo() throws IOException {
        put(1, "gone", null);
        cluster.node(3).machine.kill();
        cluster.setIsr(1, 2).tell(1, 2);
        cluster.sim.runFor(ScriptedCluster.SETTINGS.replicaAbsenceMs() + COMPACTION_MS);

        cluster.node(3).restart();
        cluster.node(3).cleaner.close(() -> {});
        cluster.tell(1, 2, 3);
        rejoinThree(1);
        assertThat(readFrom(3)).containsExactly("kept=1");
    }

    @Test
    void anEligibleReplicaIsWaitedForHoweverLongItIsAway() {
        put(1, "gone", null);
        cluster.node(2).machine.kill();
        cluster.node(3).machine.kill();
        cluster.setIsr(1).keepEligible(3).tell(1);
        cluster.sim.runFor(2 * ScriptedCluster.SETTINGS.replicaAbsenceMs());
        assertThat(cluster.readEntries(1)).containsExactly("kept=1", "gone=null");
    }

    @Test
    void itRebuildsUnderALeaderThatOnlyCopiedTheLogAndThenLostPower() throws IOException {
        outstay();
        cluster.node(2).machine.wipeDisk();
        cluster.node(2).restart();
        cluster.setIsr(1).tell(1, 2);
        cluster.sim.runUntil(() -> log(2).end() == 3 && hasProposed(1, 2), 5000);
        cluster.node(2).machine.cutPower();
        cluster.node(2).restart();

        cluster.sim.heal();
        cluster.cutOff(1);
        cluster.elect(2, 2).tell(2, 3);
        cluster.sim.runUntil(() -> hasProposed(2, 3), 5000);
        cluster.elect(3, 2, 3).tell(2, 3);
        cluster.sim.runFor(100);
        assertThat(cluster.readEntries(3)).containsExactly("kept=1");
    }

    @Test
    void itRebuildsIfTheLimitPassesWhileItIsAnsweringItsLeader() {
        deleteWithoutThree();
        cluster.sim.runFor(ScriptedCluster.SETTINGS.replicaAbsenceMs() - 2000);
        cluster.node(3).machine.stallDisk(2000 + COMPACTION_MS);
        cluster.node(3).store.log(SECOND).setRemovalBound(1); // Its answer waits for this to be synced.
        cluster.sim.heal();
        cluster.sim.runFor(1900 + COMPACTION_MS);
        assertThat(cluster.readEntries(1)).containsExactly("kept=1");

        rejoinThree(1);
        assertThat(readFrom(3)).containsExactly("kept=1");
    }

    @Test
    void itRebuildsThoughTheTopicNoLongerCompacts() {
        outstay();
        cluster.configure(Map.of("retention.ms", "-1")).tell(1, 2, 3);
        rejoinThree(1);
        assertThat(readFrom(3)).containsExactly("kept=1");
    }

    @Test
    void aRebuildGoesOnUnderANewLeaderAndDoesNotCountAsInSyncMeanwhile() {
        outstay();
        for (int i = 0; i < 60; i++) {
            put(1, "key" + i, "x".repeat(30_000));
        }
        cluster.sim.heal();
        cluster.sim.runUntil(() -> rebuilds() == 1, 5000);
        cluster.sim.runFor(1);
        assertThat(hasProposed(1, 3)).isFalse();

        cluster.elect(2, 1, 2).tell(1, 2, 3);
        rejoinThree(2);
        assertThat(readFrom(3)).hasSize(61).doesNotContain("gone=1");
        assertThat(rebuilds()).isEqualTo(1);
    }

    @Test
    void aFollowerHearsOfABoundThatARepairRaisedBeforeItIsGivenBatchesFromBelowIt() {
        cluster.configure(Map.of("retention.ms", "-1"));
        deleteWithoutThree();
        for (int i = 0; i < 100; i++) {
            put(1, "key" + i, "x".repeat(30_000));
        }
        cluster.sim.heal();
        cluster.sim.runUntil(() -> log(3).end() > 2, 5000);
        log(1).setRemovalBound(log(1).end());

        rejoinThree(1);
        assertThat(rebuilds()).isEqualTo(1);
    }

    @Test
    @Tag("A25")
    void aFullReplicaWithRoomOnlyForTheRebuiltLogRebuilds() {
        for (int i = 0; i < 30; i++) {
            put(1, "key" + i, "x".repeat(20_000));
        }
        cluster.sim.runFor(COMPACTION_MS);
        var machine = cluster.node(3).machine;
        machine.setDiskCapacity(machine.diskUsedBytes());
        cluster.sim.runFor(1000);
        assertThat(cluster.node(3).disk).isEqualTo(DiskHealth.FULL);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        for (int i = 0; i < 30; i++) {
            put(1, "key" + i, null);
        }
        put(1, "gone", null);

        cluster.sim.runFor(ScriptedCluster.SETTINGS.replicaAbsenceMs() + COMPACTION_MS);
        rejoinThree(1);
        assertThat(readFrom(3)).containsExactly("kept=1");
        assertThat(rebuilds()).isEqualTo(1);
    }

    @Test
    void aFollowerWhoseEndLiesInsideAFillerCatchesUp() {
        put(1, "often", "1");
        cluster.cutOff(3);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        put(1, "often", "2");
        put(1, "often", "3");
        cluster.sim.runFor(COMPACTION_MS);
        assertThat(cluster.readEntries(1)).containsExactly("gone=1", "kept=1", "often=3");

        rejoinThree(1);
        assertThat(readFrom(3)).containsExactly("gone=1", "kept=1", "often=3");
        assertThat(rebuilds()).isZero();
    }

    @Test
    void afterAnUncleanElectionAValueThatLostRecordsReplacedComesBackOnEveryReplica() {
        cluster.cutOff(3);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        put(1, "kept", "lost");
        cluster.sim.runFor(COMPACTION_MS);
        assertThat(cluster.readEntries(1)).containsExactly("gone=1", "kept=lost");

        var alone = new HashMap<>(COMPACTED);
        alone.put("min.insync.replicas", "1");
        cluster.configure(alone).elect(3, 3).tell(1, 2, 3);
        cluster.sim.heal();
        cluster.sim.runFor(COMPACTION_MS);
        assertThat(readFrom(1)).containsExactly("gone=1", "kept=1");
    }

    private void deleteWithoutThree() {
        cluster.cutOff(3);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        put(1, "gone", null);
    }

    private void outstay() {
        deleteWithoutThree();
        cluster.sim.runFor(ScriptedCluster.SETTINGS.replicaAbsenceMs() + COMPACTION_MS);
        assertThat(cluster.readEntries(1)).containsExactly("kept=1");
    }

    private void rejoinThree(int leader) {
        cluster.sim.heal();
        cluster.sim.runUntil(() -> hasProposed(leader, 3), 10_000);
        cluster.setIsr(1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(COMPACTION_MS);
    }

    private boolean hasProposed(int leader, int follower) {
        return cluster.node(leader).proposedIsr().contains(follower);
    }

    private List<String> readFrom(int newLeader) {
        cluster.elect(newLeader, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(100);
        return cluster.readEntries(newLeader);
    }

    private void put(int leader, String key, String value) {
        long nowMs = cluster.node(leader).machine.loop().wallTimeMs();
        var batch = new BatchBuilder()
                .append(nowMs, key.getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8))
                .build(Codec.NONE);
        assertThat(cluster.append(leader, FIRST, batch, Acks.ALL).await()).isInstanceOf(AppendOutcome.Done.class);
    }

    private long rebuilds() {
        return cluster.node(3).count("restarts", "cause", "outstayed");
    }

    private Log log(int nodeId) {
        return cluster.node(nodeId).log();
    }
}
