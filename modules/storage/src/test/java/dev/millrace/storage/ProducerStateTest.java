package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static dev.millrace.storage.TestBatches.batch;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ProducerStateTest {
    private static final long PRODUCER = 7;

    private final SimulatedStore node = SimulatedStore.opened(TINY);

    /** Two records. */
    private static Batch from(long producerId, int producerEpoch, int sequence) {
        Batch batch = batch(0, 1, Codec.NONE, 1, 2);
        batch.stamp(producerId, (short) producerEpoch, sequence);
        return batch;
    }

    private void write(int producerEpoch, int... sequences) {
        for (int sequence : sequences) {
            append(node.log(ORDERS), 0, from(PRODUCER, producerEpoch, sequence));
        }
    }

    private SequenceCheck check(int producerEpoch, int sequence) {
        return node.log(ORDERS).checkSequence(from(PRODUCER, producerEpoch, sequence));
    }

    private static void assertRefused(SequenceCheck check, ErrorCode code) {
        assertThat(check)
                .isInstanceOfSatisfying(
                        SequenceCheck.Refused.class,
                        refused -> assertThat(refused.failure().code()).isEqualTo(code));
    }

    @Test
    void refusesASecondBatchThatOvertakesTheFirst() {
        append(node.log(ORDERS), 0, from(PRODUCER + 1, 0, 0));
        assertRefused(check(0, 2), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertThat(check(0, 0)).isEqualTo(SequenceCheck.NEXT);
    }

    @Test
    void knowsTheLastFiveBatchesFromTheCheckpointAndTheJournal() throws IOException {
        write(0, 0, 2, 4);
        node.awaitCheckpoint();
        write(0, 6, 8, 10);
        node.sync();
        node.cutPowerAndReopen();

        assertThat(check(0, 2)).isEqualTo(new SequenceCheck.Duplicate(2, 4, -1));
        assertThat(check(0, 10)).isEqualTo(new SequenceCheck.Duplicate(10, 12, -1));
        assertThat(check(0, 12)).isEqualTo(SequenceCheck.NEXT);
        assertRefused(check(0, 0), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertRefused(check(0, 14), ErrorCode.OUT_OF_ORDER_SEQUENCE);
    }

    @Test
    void fencesAnOldEpochAndStartsANewOneAtZero() {
        write(3, 0);
        assertRefused(check(2, 2), ErrorCode.STALE_PRODUCER_EPOCH);
        assertRefused(check(4, 2), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertThat(check(4, 0)).isEqualTo(SequenceCheck.NEXT);
    }

    @Test
    void wrapsSequences() {
        write(0, Integer.MAX_VALUE);
        assertThat(check(0, 1)).isEqualTo(SequenceCheck.NEXT);
    }

    @Test
    void expectsTheFirstBatchThatWasCut() throws IOException {
        write(0, 0, 2, 4, 6, 8, 10, 12);
        node.log(ORDERS).truncate(4);
        node.closeAndReopen();
        assertThat(check(0, 4)).isEqualTo(SequenceCheck.NEXT);
        assertRefused(check(0, 6), ErrorCode.OUT_OF_ORDER_SEQUENCE);
    }

    @Test
    void takesNeitherAGapNorARepeatWhenMoreWasCutThanItRemembers() throws IOException {
        write(0, 0, 2, 4, 6, 8, 10, 12);
        node.awaitCheckpoint();
        node.log(ORDERS).truncate(2);
        node.closeAndReopen();
        assertRefused(check(0, 0), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertRefused(check(0, 14), ErrorCode.OUT_OF_ORDER_SEQUENCE);
        assertThat(check(1, 0)).isEqualTo(SequenceCheck.NEXT);

        write(0, 2); // From the new leader.
        assertThat(check(0, 4)).isEqualTo(SequenceCheck.NEXT);
    }

    @Test
    void aCheckpointSavesOnlyTheProducersAndSegmentsThatChanged() throws IOException {
        Log log = node.log(ORDERS);
        log.setPolicy(LogPolicy.keepingAll(200));
        for (int i = 0; i < 100; i++) {
            append(log, 0, from(100 + i, 0, 0));
        }
        node.awaitCheckpoint();
        long bytesBefore = manifestBytes();
        append(log, 0, from(100, 0, 2));
        node.awaitCheckpoint();
        assertThat(manifestBytes() - bytesBefore).isBetween(1L, 200L);

        node.closeAndReopen();
        assertThat(node.contents(ORDERS)).hasSize(101);
        assertThat(node.log(ORDERS).checkSequence(from(100, 0, 4))).isEqualTo(SequenceCheck.NEXT);
        assertThat(node.log(ORDERS).checkSequence(from(101, 0, 0))).isEqualTo(new SequenceCheck.Duplicate(2, 4, -1));
    }

    private long manifestBytes() throws IOException {
        try (DiskFile file = node.disk.open(SimulatedStore.HOME.resolve("manifest-0"), Disk.Mode.READ)) {
            return file.size();
        }
    }

    @Test
    void forgetsTheProducerThatWroteLeastRecentlyAndLetsItGoOn() throws IOException {
        Log log = node.log(ORDERS);
        write(0, 0);
        for (int i = 0; i < Producers.MAX_PRODUCERS; i++) {
            append(log, 0, from(100 + i, 0, 0));
            if (i == 0) {
                write(0, 2);
                node.awaitCheckpoint();
            }
        }
        node.closeAndReopen();

        assertThat(check(0, 2)).isInstanceOf(SequenceCheck.Duplicate.class);
        assertThat(node.log(ORDERS).checkSequence(from(100, 0, 40))).isEqualTo(SequenceCheck.NEXT);
        assertRefused(node.log(ORDERS).checkSequence(from(1_000_000, 0, 40)), ErrorCode.OUT_OF_ORDER_SEQUENCE);
    }
}
