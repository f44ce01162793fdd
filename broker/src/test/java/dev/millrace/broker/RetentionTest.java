package dev.millrace.broker;

import static dev.millrace.broker.ScriptedCluster.FIRST;
import static dev.millrace.broker.ScriptedCluster.batch;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.DiskHealth;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A28")
class RetentionTest {
    private static final long YEAR_MS = TimeUnit.DAYS.toMillis(365);

    private ScriptedCluster cluster;

    @BeforeEach
    void start() throws IOException {
        cluster = new ScriptedCluster(Map.of("retention.ms", "20000"));
    }

    @Test
    void anIdleTopicEmptiesOnEveryReplicaWhenItIsDue() {
        write(10);
        cluster.sim.runFor(19_500);
        assertThat(cluster.starts()).containsOnly(0L);

        cluster.sim.runFor(1000);
        assertThat(cluster.starts()).containsOnly(1L);
        assertThat(write(10)).isEqualTo(new AppendOutcome.Done(1, 1, -1));
    }

    @Test
    void aNewLeaderExpiresWhatItInherits() {
        write(10);
        cluster.sim.runFor(500);
        cluster.elect(2, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(20_000);
        assertThat(cluster.starts()).containsOnly(1L);
    }

    @Test
    void aRecordThatIsOverdueOnArrivalStaysUntilTheNextCheckOrANewSetting() {
        cluster.append(1, "of 1970").await();
        cluster.sim.runFor(19_000);
        assertThat(cluster.read(1)).containsExactly("of 1970");
        cluster.sim.runFor(2000);
        assertThat(cluster.starts()).containsOnly(1L);

        cluster.append(1, "of 1970").await();
        cluster.configure(Map.of("retention.ms", "3600000")).tell(1, 2, 3);
        cluster.sim.runFor(300);
        assertThat(cluster.starts()).containsOnly(2L);
    }

    @Test
    void aLowerLimitTakesEffectAtOnce() {
        for (int i = 0; i < 10; i++) {
            write(10_000);
        }
        cluster.configure(Map.of("retention.bytes", "0")).tell(1, 2, 3);
        cluster.sim.runFor(300);
        assertThat(cluster.starts()).containsOnly(10L);
    }

    @Test
    void belowTheMinimumIsrWhatIsCommittedExpiresAndNothingElse() {
        write(10);
        cluster.cutOff(1);
        cluster.append(1, FIRST, batch("uncommitted"), Acks.LEADER).await();
        cluster.setIsr(1).keepEligible(2, 3).tell(1);
        cluster.sim.runFor(25_000);
        assertThat(cluster.find(1, 0, Logs.EARLIEST).value().offset()).isEqualTo(1);
    }

    @Test
    @Tag("A25")
    void retentionCuresFullDisksInAndOutOfTheIsr() {
        for (int i = 0; i < 40; i++) {
            write(20_000);
        }
        cluster.sim.runFor(2000);
        for (int nodeId = 1; nodeId <= 3; nodeId++) {
            var machine = cluster.node(nodeId).machine;
            machine.setDiskCapacity(machine.diskUsedBytes());
        }
        cluster.sim.runFor(1000);
        cluster.setIsr(1, 2).tell(1, 2, 3);
        assertThat(cluster.node(3).disk).isEqualTo(DiskHealth.FULL);

        cluster.sim.runFor(22_000);
        assertThat(cluster.starts()).containsOnly(40L);
        assertThat(cluster.node(3).disk).isEqualTo(DiskHealth.HEALTHY);
        assertThat(write(20_000)).isInstanceOf(AppendOutcome.Done.class);
    }

    @Test
    void aJumpOfEveryClockDeletesNothingEarly() {
        write(10);
        for (int nodeId = 1; nodeId <= 3; nodeId++) {
            cluster.node(nodeId).machine.jumpClock(YEAR_MS);
        }
        cluster.sim.runFor(1000);
        cluster.tell(1, 2, 3);
        cluster.sim.runFor(18_000);
        assertThat(cluster.starts()).containsOnly(0L);

        cluster.sim.runFor(2000);
        assertThat(cluster.starts()).containsOnly(1L);
    }

    @Test
    void aLeaderThatStartsWithAWrongClockWaitsForItsFollowersAndGoesByThem() throws IOException {
        write(10);
        cluster.sim.runFor(2000);
        cluster.node(1).machine.jumpClock(YEAR_MS);
        cluster.node(1).restart();
        cluster.cutOff(1);
        cluster.elect(1, 1, 2, 3).tell(1, 2, 3);
        cluster.sim.runFor(12_000);
        cluster.sim.heal();
        cluster.sim.runFor(5000);
        assertThat(cluster.starts()).containsOnly(0L);

        cluster.sim.runFor(2000);
        assertThat(cluster.starts()).containsOnly(1L);
    }

    private AppendOutcome write(int bytes) {
        long nowMs = cluster.node(1).machine.loop().wallTimeMs();
        var batch = new BatchBuilder().append(nowMs, null, new byte[bytes]).build(Codec.NONE);
        return cluster.append(1, FIRST, batch, Acks.ALL).await();
    }
}
