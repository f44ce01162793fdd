package dev.millrace.storage.cleaner;

import static dev.millrace.storage.cleaner.CleanedStore.CARTS;
import static dev.millrace.storage.cleaner.CleanedStore.NEVER;
import static dev.millrace.storage.cleaner.CleanedStore.OFF;
import static dev.millrace.storage.cleaner.CleanedStore.TINY;
import static dev.millrace.storage.cleaner.CleanedStore.USERS;
import static dev.millrace.storage.cleaner.CleanedStore.compacting;
import static dev.millrace.storage.cleaner.CleanedStore.compactingAtOnce;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogPolicy;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** When a log is cleaned, and at what pace. */
class ChoosingTest {
    private final CleanedStore node = new CleanedStore(1, TINY);
    private final Log log = node.log(USERS);

    @Test
    void anIdleLogIsSealedAndCleanedAndThenLeftAlone() {
        log.setPolicy(compactingAtOnce());
        node.commit(USERS, "a=1", "b=1", "a=2");
        node.sim.runFor(500);
        assertThat(node.records(USERS)).containsExactly("1:b=1", "2:a=2");

        long movedBytes = node.meter("io");
        node.sim.runFor(60_000);
        assertThat(node.meter("io")).isEqualTo(movedBytes);
        assertThat(node.passes("done")).isEqualTo(1);
    }

    @Test
    void waitsForTheDirtyRatio() {
        log.setPolicy(compacting(0.5, 0, NEVER, NEVER));
        node.commitKeys(USERS, 0, 10);
        node.awaitClean(USERS);

        node.commitKeys(USERS, 0, 9);
        node.sim.runFor(10_000);
        assertThat(node.records(USERS)).hasSize(19);
        assertThat(node.meter("dirty")).isPositive();

        node.commitKeys(USERS, 9, 10);
        node.awaitClean(USERS);
        assertThat(node.records(USERS)).hasSize(10);
        node.runUntil(() -> node.meter("dirty") == 0);
    }

    @Test
    void aRecordYoungerThanTheMinimumLagNeitherGoesNorSupersedes() {
        log.setPolicy(compacting(0, 5_000, NEVER, NEVER));
        node.commit(USERS, "a=1", "a=2");
        node.sim.runFor(4_000);
        node.commit(USERS, "a=3", "a=4");
        assertThat(node.records(USERS)).hasSize(4);

        node.sim.runFor(4_000);
        assertThat(node.records(USERS)).containsExactly("1:a=2", "2:a=3", "3:a=4");
        node.sim.runFor(2_000);
        assertThat(node.records(USERS)).containsExactly("3:a=4");
    }

    @Test
    void theMaximumLagOverridesTheRatioAndTheSegmentsAge() {
        log.setPolicy(compacting(0.9, 0, 5_000, NEVER).withSegmentMs(NEVER));
        node.commitKeys(USERS, 0, 10);
        node.awaitClean(USERS);

        node.commit(USERS, "k0=new");
        node.sim.runFor(4_000);
        assertThat(node.records(USERS)).hasSize(11);
        node.sim.runFor(1_500);
        assertThat(node.records(USERS)).hasSize(10).endsWith("10:k0=new");
    }

    @Test
    void whatLiesAboveTheHighWatermarkSupersedesNothing() {
        log.setPolicy(compactingAtOnce());
        node.commit(USERS, "a=1", "a=2");
        node.awaitClean(USERS);
        Batch uncommitted = node.batch(Codec.NONE, List.of("a=3"));
        uncommitted.place(2, 0);
        log.append(uncommitted);

        node.sim.runFor(5_000);
        assertThat(node.records(USERS)).containsExactly("1:a=2", "2:a=3");
        log.rememberHighWatermark(3);
        node.awaitClean(USERS);
        assertThat(node.records(USERS)).containsExactly("2:a=3");
    }

    @Test
    void aPolicySwitchedOnCleansWhatIsThereAndDropsRecordsWithNoKey() {
        node.commit(USERS, "=old", "a=1", "=older", "a=2");
        node.sim.runFor(5_000);
        assertThat(node.records(USERS)).hasSize(4);

        log.setPolicy(compactingAtOnce());
        node.awaitClean(USERS);
        assertThat(node.records(USERS)).containsExactly("3:a=2");
        assertThat(node.meter("removed", "kind", "keyless")).isEqualTo(2);
    }

    @Test
    void aPolicySwitchedOffStopsThePassThatIsRunning() {
        beginSlowPass();
        log.setPolicy(LogPolicy.keepingAll(4 << 10));

        node.sim.runFor(60_000);
        assertThat(node.records(USERS)).hasSize(400);
        assertThat(node.passes("abandoned")).isEqualTo(1);
        assertThat(node.meter("dirty")).isZero();
    }

    @Test
    void aDeletedLogLeavesTheMeters() {
        node.cleaner.configure(OFF);
        log.setPolicy(compactingAtOnce());
        node.commit(USERS, "a=1");
        node.runUntil(() -> node.meter("dirty") > 0);

        node.store.delete(USERS);
        node.sim.runFor(100);
        assertThat(node.meter("dirty")).isZero();
    }

    @Test
    void aCleanerThatIsOffShowsTheLogsThatWaitForIt() {
        node.cleaner.configure(OFF);
        log.setPolicy(compactingAtOnce());
        node.commit(USERS, "a=1", "a");
        node.sim.runFor(1_000);
        assertThat(node.meter("logs.waiting")).isEqualTo(1);

        node.cleaner.configure(TINY);
        node.awaitClean(USERS);
        assertThat(node.meter("logs.waiting")).isZero();
    }

    @Test
    void onlyWritesToLogsThatCompactRaiseThePace() {
        log.setPolicy(compactingAtOnce());
        node.commit(USERS, "a=1");
        node.commit(CARTS, "b=1");
        assertThat(node.store.cleanable().appendedBytes()).isEqualTo(log.sizeBytes());
    }

    @Test
    void byDefaultWritesLetItOutrunItsGentleRate() {
        node.cleaner.configure(OFF);
        log.setPolicy(LogPolicy.keepingAll(8 << 20)
                .withSegmentMs(1_000)
                .withCompaction(compactingAtOnce().compaction()));
        for (int key = 0; key < 400; key++) {
            node.commit(USERS, "k" + key + "=" + "v".repeat(10_000));
            node.sync();
        }
        node.runUntil(() -> node.meter("dirty") == log.sizeBytes());

        long begunMs = node.sim.nowMs();
        node.cleaner.configure(CleanerSettings.DEFAULTS);
        node.runUntil(() -> node.meter("io") >= log.sizeBytes());
        long gentleMs = log.sizeBytes() * 1_000 / Throttle.GENTLE_BYTES_PER_SECOND;
        assertThat(node.sim.nowMs() - begunMs).isLessThan(gentleMs / 2);
    }

    @Test
    void keepsToItsRateUntilThatIsChanged() {
        beginSlowPass();
        node.sim.runFor(2_000);
        assertThat(node.meter("io")).isBetween(15_000L, 25_000L);

        node.cleaner.configure(TINY);
        node.sim.runFor(1_000);
        assertThat(node.records(USERS)).hasSize(200);
    }

    @Test
    void stopsAtOnceAndLeavesNoFiles() {
        beginSlowPass();
        node.runUntil(() -> !node.scratchFiles().isEmpty());

        long begunMs = node.sim.nowMs();
        node.await(done -> node.cleaner.close(() -> done.accept(true)));
        assertThat(node.sim.nowMs() - begunMs).isLessThan(50);
        assertThat(node.scratchFiles()).isEmpty();
    }

    @Test
    void aSmallLogDoesNotWaitForALargeOne() {
        node.commitKeys(CARTS, 0, 2);
        node.commitKeys(CARTS, 0, 2);
        beginSlowPass();
        node.log(CARTS).setPolicy(compactingAtOnce());

        node.awaitClean(CARTS);
        assertThat(log.cleanedEnd()).isZero();
        node.awaitClean(USERS);
        assertThat(node.records(CARTS)).hasSize(2);
        assertThat(node.records(USERS)).hasSize(200);
    }

    @Test
    void hundredsOfIdleLogsAreEachCleanedOnce() {
        List<PartitionId> ids = IntStream.range(0, 300)
                .mapToObj(index -> new PartitionId(USERS.topicId(), index))
                .toList();
        for (PartitionId id : ids) {
            node.log(id).setPolicy(compactingAtOnce());
            node.commit(id, "a=1", "a=2");
        }
        node.sim.runFor(60_000);

        assertThat(node.passes("done")).isEqualTo(ids.size());
        assertThat(node.meter("removed")).isEqualTo(ids.size());
    }

    private void beginSlowPass() {
        node.cleaner.configure(OFF);
        log.setPolicy(compactingAtOnce());
        node.commitKeys(USERS, 0, 200);
        node.commitKeys(USERS, 0, 200);
        node.runUntil(() -> node.meter("dirty") == log.sizeBytes());
        node.cleaner.configure(new CleanerSettings(true, 10_000, TINY.memoryBytes(), TINY.backoffMs()));
        node.runUntil(() -> node.meter("io") > 0);
    }
}
