package dev.millrace.storage.cleaner;

import static dev.millrace.storage.cleaner.CleanedStore.CARTS;
import static dev.millrace.storage.cleaner.CleanedStore.OFF;
import static dev.millrace.storage.cleaner.CleanedStore.TINY;
import static dev.millrace.storage.cleaner.CleanedStore.USERS;
import static dev.millrace.storage.cleaner.CleanedStore.compactingAtOnce;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogPolicy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a pass leaves on the disk, when all goes well and when it does not. */
@Tag("A32")
class SegmentsTest {
    private final CleanedStore node = new CleanedStore(1, OFF);
    private final Log log = node.log(USERS);

    @BeforeEach
    void compact() {
        log.setPolicy(compactingAtOnce());
    }

    @Test
    void aSegmentThatLosesNothingIsNotWrittenAgain() {
        node.commitKeys(USERS, 0, 100);
        node.commitKeys(USERS, 0, 1);
        seal(node);
        List<Path> before = node.segmentFiles(USERS);

        clean();
        assertThat(node.records(USERS)).hasSize(100);
        assertThat(node.segmentFiles(USERS)).doesNotContain(before.get(0)).containsAll(before.subList(1, 5));
    }

    @Test
    void smallSegmentsAreMergedUpToTheSegmentSize() {
        for (int key = 0; key < 40; key++) {
            node.commitKeys(USERS, key, key + 1);
            seal(node);
        }
        assertThat(node.segmentFiles(USERS)).hasSize(40);

        clean();
        assertThat(node.records(USERS)).hasSize(40);
        assertThat(node.segmentFiles(USERS))
                .hasSize(2)
                .allSatisfy(file -> assertThat(node.machine.fileBytes(file)).isLessThanOrEqualTo(4 << 10));
    }

    @Test
    void mergingDoesNotKeepOldRecordsFromRetention() {
        log.setPolicy(compactingAtOnce().withRetention(8_000, LogPolicy.UNLIMITED));
        node.cleaner.configure(TINY);
        for (int key = 0; key < 20; key++) {
            node.commit(USERS, "k" + key + "=1");
            node.sim.runFor(500);
        }
        assertThat(log.retainedFrom(node.machine.loop().wallTimeMs())).isBetween(2L, 5L);
    }

    @Test
    void offsetsMaySpanMoreThanABatchCan() {
        node.commit(USERS, "a=1", "b=1");
        for (int i = 0; i < 3; i++) {
            node.commit(USERS, Batch.filler(0, Batch.MAX_SPAN, 0, Batch.NO_TIMESTAMP));
        }
        long offset = log.end();
        node.commit(USERS, "a=2");

        clean();
        assertThat(node.records(USERS)).containsExactly("1:b=1", offset + ":a=2");
    }

    @Test
    void aProducersLastFiveBatchesStayWithoutTheirRecords() {
        for (int sequence = 0; sequence < 7; sequence++) {
            Batch batch = node.batch(Codec.NONE, List.of("a=" + sequence));
            batch.stamp(77, (short) 0, sequence);
            node.commit(USERS, batch);
        }
        node.commit(USERS, "a=last");

        clean();
        assertThat(node.records(USERS)).containsExactly("7:a=last");
        assertThat(node.batches(USERS))
                .filteredOn(batch -> batch.producerId() == 77)
                .map(Batch::baseSequence)
                .containsExactly(2, 3, 4, 5, 6);
    }

    @Test
    void aTruncationEndsThePassAndTheNextStartsAfresh() {
        node.commitKeys(USERS, 0, 50);
        node.commitKeys(USERS, 0, 50);
        seal(node);
        node.cleaner.configure(TINY);
        node.runUntil(() -> node.meter("io") > 0);
        log.truncate(50);

        clean();
        assertThat(node.passes("abandoned")).isEqualTo(1);
        assertThat(node.records(USERS)).hasSize(50).first().asString().startsWith("0:k0=");
    }

    @Test
    void aDamagedLogIsReportedAndRetriedAndStopsNoOther() {
        node.commitKeys(USERS, 0, 30);
        node.commitKeys(USERS, 0, 30);
        seal(node);
        Path damaged = node.segmentFiles(USERS).get(1);
        node.machine.flipBit(damaged, 100, 0);
        node.log(CARTS).setPolicy(compactingAtOnce());
        node.commit(CARTS, "a=1", "a=2");

        node.cleaner.configure(TINY);
        node.sim.runFor(10_000);
        assertThat(node.records(CARTS)).containsExactly("1:a=2");
        assertThat(node.meter("logs.failing")).isEqualTo(1);
        assertThat(node.passes("failed")).isBetween(2L, 10L);
        assertThat(node.damageFound()).isEqualTo(1);
        assertThat(log.cleanedEnd()).isZero();
    }

    @Test
    void aFullDiskFailsThePassUntilThereIsRoom() {
        node.commitKeys(USERS, 0, 100);
        node.commitKeys(USERS, 0, 100);
        seal(node);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes());
        node.sim.runFor(2_000);

        node.cleaner.configure(TINY);
        node.runUntil(() -> node.meter("logs.failing") == 1);
        node.sim.runFor(50);
        assertThat(node.scratchFiles()).isEmpty();
        assertThat(node.store.whyOffline()).isNull();

        node.machine.setDiskCapacity(1L << 30);
        clean();
        assertThat(node.records(USERS)).hasSize(100);
        assertThat(node.meter("logs.failing")).isZero();
    }

    @Test
    void aDiskThatIsTooFullForProducersIsStillCompacted() {
        for (int round = 0; round < 20; round++) {
            node.commitKeys(USERS, 0, 5);
        }
        seal(node);
        for (long roomBytes = 1 << 20; node.store.whyNoAppend(1) == null; roomBytes = roomBytes * 9 / 10) {
            node.machine.setDiskCapacity(node.machine.diskUsedBytes() + roomBytes);
            node.sim.runFor(2_000);
        }

        clean();
        assertThat(node.records(USERS)).hasSize(5);
    }

    @Test
    void aStartThatMovesDuringAPassIsNoFailure() {
        node.commitKeys(USERS, 0, 100);
        node.commitKeys(USERS, 0, 100);
        seal(node);
        node.cleaner.configure(TINY);
        node.runUntil(() -> node.meter("overflows") == 1);
        log.deleteBefore(110);

        clean();
        assertThat(node.records(USERS)).hasSize(90);
        assertThat(node.passes("failed")).isZero();
    }

    @Test
    void aPowerCutAtAnyFileOperationLosesNoLiveRecordAndLeavesNoFileBehind() {
        int cuts = 0;
        for (boolean wasCut = true; wasCut; cuts++) {
            var victim = new CleanedStore(cuts, OFF);
            victim.log(USERS).setPolicy(compactingAtOnce());
            victim.commitKeys(USERS, 0, 30);
            victim.commitKeys(USERS, 10, 30);
            seal(victim);
            List<String> written = victim.records(USERS);
            List<String> live = new ArrayList<>(written);
            live.subList(10, 30).clear();

            victim.machine.cutPowerAtFileOperation(cuts + 1);
            victim.cleaner.configure(TINY);
            victim.sim.runFor(500);
            wasCut = !victim.machine.isUp();

            victim.cutPowerAndReopen(OFF);
            assertThat(victim.records(USERS)).containsAll(live).isSubsetOf(written);
            victim.sim.runFor(50);
            assertThat(victim.scratchFiles()).isEmpty();
            victim.log(USERS).setPolicy(compactingAtOnce());
            victim.cleaner.configure(TINY);
            victim.awaitClean(USERS);
            assertThat(victim.records(USERS)).isEqualTo(live);
        }
        assertThat(cuts).isGreaterThan(20);
    }

    private static void seal(CleanedStore node) {
        node.runUntil(() -> node.meter("dirty") == node.log(USERS).sizeBytes());
    }

    private void clean() {
        node.cleaner.configure(TINY);
        node.awaitClean(USERS);
        node.sim.runFor(2_000); // For the old files to go.
    }
}
