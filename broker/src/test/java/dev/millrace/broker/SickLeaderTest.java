package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.batch;
import static dev.millrace.broker.ScriptedCluster.doubt;
import static dev.millrace.broker.ScriptedCluster.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class SickLeaderTest {
    private ScriptedCluster cluster;
    private ScriptedCluster.Member leader;

    @BeforeEach
    void start() throws IOException {
        cluster = new ScriptedCluster(Map.of());
        leader = cluster.node(1);
    }

    @Test
    @Tag("A11")
    void evictsNobodyForAStallThatItShares() {
        leader.machine.stallDisk(4_000);
        cluster.node(2).machine.stallDisk(4_000);
        var write = cluster.append(1, "x");
        assertThat(doubt(write.await())).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(leader.disk).isEqualTo(DiskHealth.STALLED);
        assertThat(refusal(cluster.append(1, "y").await())).isEqualTo(ErrorCode.STORAGE_ERROR);

        cluster.sim.runFor(10_000);
        assertThat(leader.proposals).isEmpty();
        assertThat(leader.disk).isEqualTo(DiskHealth.HEALTHY);
        assertThat(cluster.read(1)).containsExactly("x");
    }

    @Test
    @Tag("A11")
    void resignsIfItCannotReadWhatAFollowerNeeds() {
        cluster.isolate(3);
        cluster.sim.resetConnections(leader.machine, cluster.node(3).machine);
        for (int i = 0; i < 50; i++) {
            cluster.append(1, FIRST, batch("x".repeat(5_000)), Acks.LEADER).await();
        }
        cluster.sim.runFor(100);
        assertThat(leader.log().isCached(0)).isFalse();

        leader.machine.stallDisk(10_000);
        cluster.sim.heal();
        cluster.sim.runFor(5_000);
        assertThat(leader.proposals).isEmpty();
        assertThat(leader.resignations).contains(FIRST);
    }

    @Test
    @Tag("A25")
    void leavesNoWriteWaitingForACheckpointThatHasNoRoom() {
        leader.machine.setDiskCapacity(0);
        long sentMs = cluster.sim.nowMs();
        var largerThanTheJournal = cluster.append(1, "x".repeat(300_000));
        assertThat(doubt(largerThanTheJournal.await())).isEqualTo(ErrorCode.DISK_FULL);
        assertThat(cluster.sim.nowMs() - sentMs).isLessThan(500);
    }

    @Test
    @Tag("A22")
    void endsWritesAsUnknownWhenItsSyncFails() {
        leader.machine.failNextSync();
        var all = cluster.append(1, "x");
        var one = cluster.append(1, FIRST, batch("y"), Acks.LEADER);
        assertThat(doubt(all.await())).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(doubt(one.await())).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(leader.disk).isEqualTo(DiskHealth.OFFLINE);

        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        assertThat(refusal(cluster.append(1, "z").await())).isEqualTo(ErrorCode.NOT_LEADER);
    }
}
