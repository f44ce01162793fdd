package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static dev.millrace.storage.TestBatches.batch;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("A28")
class RetentionTest {
    private static final LogPolicy ALL = LogPolicy.keepingAll(16 << 10);
    private static final long UNLIMITED = LogPolicy.UNLIMITED;

    private final SimulatedStore node = SimulatedStore.opened(TINY);

    @Test
    void keepsEverythingWithoutALimit() {
        commit(0, 1, 2);
        assertThat(log().retainedFrom(Long.MAX_VALUE)).isZero();
        assertThat(log().retentionDueMs()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void batchesThatAreOnlyCachedExpireOneByOne() {
        log().setPolicy(ALL.withRetention(100, UNLIMITED));
        commit(1_000, 2_000, 1_500);
        assertThat(log().retentionDueMs()).isEqualTo(1_101);
        assertThat(log().retainedFrom(1_100)).isZero();
        assertThat(log().retainedFrom(2_100)).isEqualTo(1);
        assertThat(log().retainedFrom(2_101)).isEqualTo(3);

        log().deleteBefore(3);
        assertThat(log().retentionDueMs()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void storedBatchesExpireBySegmentsThatSpanNoMoreThanTheRetentionTime() throws IOException {
        LogPolicy policy = ALL.withRetention(100, UNLIMITED);
        log().setPolicy(policy);
        commit(1_000, 1_100, 1_101, 1_150);
        node.closeAndReopen();
        log().setPolicy(policy);
        assertThat(log().retentionDueMs()).isEqualTo(1_201);
        assertThat(log().retainedFrom(1_250)).isEqualTo(2);
        assertThat(log().retainedFrom(1_251)).isEqualTo(4);
    }

    @Test
    void neverPassesTheHighWatermark() {
        log().setPolicy(ALL.withRetention(0, 0));
        append(log(), 5, 10);
        node.awaitCheckpoint();
        assertThat(log().retentionDueMs()).isEqualTo(Long.MAX_VALUE);
        log().rememberHighWatermark(3);
        assertThat(log().retainedFrom(1_000)).isEqualTo(3);
    }

    @Test
    void aBatchWithoutATimestampAgesFromItsArrivalEvenIfTheClockWasSetBack() throws IOException {
        long arrivalMs = node.machine.loop().wallTimeMs();
        node.machine.jumpClock(-86_400_000);
        commit(Batch.NO_TIMESTAMP);
        node.closeAndReopen();
        log().setPolicy(ALL.withRetention(100, UNLIMITED));
        assertThat(log().retentionDueMs()).isBetween(arrivalMs + 100, arrivalMs + 102);
    }

    @Test
    void bySizeKeepsAtLeastTheLimitAndCountsWhatIsOnlyCached() {
        int batchBytes = append(log(), 1_000).sizeBytes();
        log().setPolicy(LogPolicy.keepingAll(4L * batchBytes).withRetention(UNLIMITED, 7L * batchBytes));
        append(log(), 9, 1_000);
        log().rememberHighWatermark(10);
        node.awaitCheckpoint();
        assertThat(log().retentionDueMs()).isEqualTo(Long.MAX_VALUE);

        append(log(), 1_000);
        assertThat(log().sizeBytes()).isEqualTo(11L * batchBytes);
        assertThat(log().retentionDueMs()).isEqualTo(Long.MIN_VALUE);
        assertThat(log().retainedFrom(0)).isEqualTo(4);
        log().deleteBefore(4);
        assertThat(log().sizeBytes()).isEqualTo(7L * batchBytes);
    }

    @Test
    void replayedBatchesRollByAgeAsInTheLastRun() throws IOException {
        log().setPolicy(ALL.withSegmentMs(100));
        commit(0);
        node.awaitCheckpoint();
        commit(100, 101, 50, 202);
        node.sync();
        node.cutPowerAndReopen();
        assertThat(baseOffsets()).containsExactly(0L, 2L, 4L);
    }

    @Test
    void timestampsThatLeapMakeOnlySoManyFiles() {
        log().setPolicy(ALL.withSegmentMs(1));
        commit(LongStream.range(0, 100).map(i -> i * 1_000).toArray());
        node.awaitCheckpoint();
        assertThat(baseOffsets()).hasSize(Rolling.AGE_ROLLS_MAX + 1);
    }

    @Test
    void manyLogsShareTheRollsOfOneCheckpoint() throws IOException {
        var roomy = SimulatedStore.opened(new StoreSettings(4 << 20, 4 << 20, 16 << 10, 1_000, 0));
        for (int index = 0; index < 512; index++) {
            Log log = roomy.log(SimulatedStore.partition(index));
            log.setPolicy(ALL.withSegmentMs(1));
            LongStream.range(0, 10).forEach(i -> append(log, 0, batch(0, 10, Codec.NONE, i * 10)));
        }
        roomy.sim.runFor(10_000);
        assertThat(roomy.filesOf(ORDERS, ".log")).hasSize(3);
    }

    @Test
    void aTinyAgeLimitGivesWayOnceTheLogHasManySegments() {
        log().setPolicy(ALL.withSegmentMs(1).withRetention(1_000_000, UNLIMITED));
        for (long timeMs = 0; baseOffsets().size() < Rolling.MANY_SEGMENTS; timeMs += 100) {
            commit(LongStream.iterate(timeMs, each -> each + 10).limit(10).toArray());
            node.awaitCheckpoint();
        }
        commit(LongStream.range(1_000, 1_250).map(i -> i * 10).toArray());
        node.awaitCheckpoint();
        assertThat(baseOffsets()).hasSize(Rolling.MANY_SEGMENTS + 2);
    }

    @Test
    void scatteredTimestampsMakeFewFiles() {
        log().setPolicy(LogPolicy.keepingAll(1 << 20).withRetention(1_000, UNLIMITED));
        for (int i = 0; i < 10; i++) {
            commit(node.sim.random().longs(30, 0, 1_000_000).toArray());
            node.awaitCheckpoint();
        }
        assertThat(baseOffsets()).hasSizeLessThan(15);
    }

    @Test
    void jitterShortensSegmentsByDifferentAmounts() {
        log().setPolicy(new LogPolicy(1 << 20, 20, 10, UNLIMITED, UNLIMITED, LogPolicy.Compaction.OFF));
        commit(LongStream.range(0, 150).toArray());
        node.awaitCheckpoint();
        List<Long> bases = baseOffsets();
        Set<Long> spans = IntStream.range(1, bases.size())
                .mapToObj(i -> bases.get(i) - bases.get(i - 1))
                .collect(Collectors.toSet());
        assertThat(spans).hasSizeGreaterThan(2).allMatch(span -> span > 10 && span <= 21);
    }

    private void commit(long... timestamps) {
        for (long timestamp : timestamps) {
            append(log(), 0, batch(0, 10, Codec.NONE, timestamp));
        }
        log().rememberHighWatermark(log().end());
    }

    private List<Long> baseOffsets() {
        return ((PartitionLog) log())
                .segments().stream().map(Segment::baseOffset).toList();
    }

    private Log log() {
        return node.log(ORDERS);
    }
}
