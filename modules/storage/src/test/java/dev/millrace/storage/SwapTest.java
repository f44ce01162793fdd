package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static dev.millrace.storage.TestBatches.batch;
import static dev.millrace.storage.TestBatches.contentOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.runtime.sim.Machine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("A32")
class SwapTest {
    private static final LogPolicy COMPACT =
            LogPolicy.keepingAll(8 << 10).withCompaction(new LogPolicy.Compaction(true, 0.5, 0, Long.MAX_VALUE, 0));
    private static final int BATCHES = 30;

    private SimulatedStore node;
    private List<ByteString> written;

    SwapTest() {
        begin(1);
    }

    @Test
    void mergesSegmentsAndCoversWhatWasRemovedWithFillersSplitAtLeaderEpochs() throws IOException {
        var cleaned = new ArrayList<PartitionId>();
        node.store.watchCleaning(cleaned::add);
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(5);
        var durable = new ArrayList<Boolean>();
        Cleaning pass = cleanable().beginCleaning();
        assertThat(pass.swap(rewrite(pass, pass.segments(), SwapTest::isTenth), BATCHES, 0, durable::add))
                .isTrue();
        assertThat(node.contents(ORDERS)).as("the cache is not served").isEqualTo(compacted());
        assertThat(log().cleanedEnd()).isZero();

        node.sim.runFor(400);
        assertThat(durable).containsExactly(true);
        assertThat(cleaned).containsExactly(ORDERS);
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(1);
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(compacted());
        assertThat(log().cleanedEnd()).isEqualTo(BATCHES);
        assertThat(cleanable().tombstonesDueMs()).isZero();
        Result<Optional<TimedOffset>> found = node.await(done -> log().findByTime(5, BATCHES, done));
        assertThat(found.value()).contains(new TimedOffset(14, 14));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCrashAtAnyFileOperationLeavesTheOldFilesOrTheNew(boolean cutsPower) throws IOException {
        var outcomes = new HashSet<Long>();
        boolean survived = false;
        for (int operation = 1; !survived; operation++) {
            begin(operation);
            Machine machine = node.machine;
            machine.crashAtFileOperation(operation, cutsPower ? machine::cutPower : machine::kill);
            var durable = new ArrayList<Boolean>();
            machine.run(() -> {
                Cleaning pass = cleanable().beginCleaning();
                pass.swap(rewrite(pass, pass.segments(), SwapTest::isTenth), BATCHES, 0, durable::add);
            });
            node.sim.runFor(400);
            survived = machine.isUp();
            machine.spareFileOperations();

            node.reopen();
            boolean swapped = log().cleanedEnd() == BATCHES;
            assertThat(swapped || durable.isEmpty()).isTrue();
            assertThat(node.contents(ORDERS)).isEqualTo(swapped ? compacted() : written);
            assertThat(node.filesOf(ORDERS, ".log")).hasSize(swapped ? 1 : 5);
            outcomes.add(log().cleanedEnd());
        }
        assertThat(outcomes).containsExactlyInAnyOrder(0L, (long) BATCHES);
    }

    @Test
    void splitsItsOutputAtTheSegmentSize() throws IOException {
        log().setPolicy(LogPolicy.keepingAll(4 << 10));
        clean(offset -> true);
        node.closeAndReopen();
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(10);
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void splitsAFillerThatWouldSpanMoreThanABatchCan() throws IOException {
        log().deleteBefore(BATCHES);
        for (int i = 0; i < 3; i++) {
            log().append(Batch.filler(log().end(), log().end() + (1 << 30), 1, -1));
        }
        seal();
        clean(offset -> false);
        long split = (long) BATCHES + Batch.MAX_SPAN;
        assertThat(node.contents(ORDERS)).containsExactly(filler(BATCHES, split, 1), filler(split, log().end(), 1));
    }

    enum Change {
        TRUNCATION,
        RESTART,
        DELETION,
        START_PAST_AN_INPUT
    }

    @ParameterizedTest
    @EnumSource
    void isRefusedAndLeavesNoFileAfter(Change change) throws IOException {
        Cleaning pass = cleanable().beginCleaning();
        Cleaning.Rewrite rewrite = rewrite(pass, pass.segments().subList(0, 2), SwapTest::isTenth);
        switch (change) {
            case TRUNCATION -> log().truncate(7);
            case RESTART -> log().restartAt(LogOrigin.NONE);
            case DELETION -> node.store.delete(ORDERS);
            case START_PAST_AN_INPUT -> log().deleteBefore(28);
        }
        var outcomes = new ArrayList<Boolean>();
        assertThat(pass.swap(rewrite, 14, 0, outcomes::add)).isFalse();
        assertThat(pass.swap(null, BATCHES, 0, outcomes::add)).isFalse();
        node.awaitCheckpoint();
        assertThat(outcomes).containsExactly(false, false);
        assertThat(log().cleanedEnd()).isEqualTo(log().start());
        assertThat(node.machine.files().stream().filter(file -> file.toString().endsWith(".log")))
                .hasSize(log().sizeBytes() == 0 ? 0 : 1);
    }

    @Test
    void goesAheadIfTheStartHasOnlyMovedWithinItsFirstInput() throws IOException {
        Cleaning pass = cleanable().beginCleaning();
        Cleaning.Rewrite rewrite = rewrite(pass, pass.segments(), SwapTest::isTenth);
        log().deleteBefore(4);
        assertThat(pass.swap(rewrite, BATCHES, 0, durable -> {})).isTrue();
        node.closeAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(compacted().subList(1, 8));
    }

    @Test
    void aTruncationDropsAFillerWholeAndLowersTheCleanedEnd() throws IOException {
        clean(SwapTest::isTenth);
        log().truncate(27);
        node.sync();
        node.cutPowerAndReopen();
        assertThat(log().end()).isEqualTo(25);
        assertThat(log().cleanedEnd()).isEqualTo(25);
        assertThat(node.contents(ORDERS)).isEqualTo(compacted().subList(0, 7));
    }

    @Test
    void offersOnlySegmentsThatAreSealedCheckpointedAndCommitted() {
        var noticed = new ArrayList<CleanableLog>();
        node.store.cleanable().watch(noticed::add);
        assertThat(cleanable().unsealedSinceMs()).isEqualTo(Long.MAX_VALUE);
        noticed.clear();
        append(log(), 10);
        assertThat(noticed).isNotEmpty();
        assertThat(cleanable().unsealedSinceMs()).isEqualTo(BATCHES);

        cleanable().roll();
        node.sim.runFor(400);
        assertThat(cleanable().cleanable()).hasSize(5);
        noticed.clear();
        log().rememberHighWatermark(BATCHES + 1);
        assertThat(noticed).isNotEmpty();
        assertThat(cleanable().cleanable()).hasSize(6);
    }

    @Test
    @Tag("A25")
    void aRewriteMayUsePartOfTheReserveButNeverFillsTheDisk() throws IOException {
        long reserveBytes = new Sizes(TINY).reserveBytes();
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() + reserveBytes - 1);
        node.sim.runFor(400);
        assertThat(node.store.health()).isEqualTo(DiskHealth.FULL);
        assertThatThrownBy(() -> clean(offset -> true)).hasMessageContaining("too full");
        assertThat(node.disk.usableBytes(SimulatedStore.HOME)).isGreaterThan(reserveBytes / 4);

        node.sim.runFor(400);
        clean(SwapTest::isTenth);
        assertThat(node.contents(ORDERS)).isEqualTo(compacted());
        assertThat(node.disk.usableBytes(SimulatedStore.HOME)).isGreaterThan(reserveBytes);
    }

    @Test
    void aFailedSyncTakesTheFolderOffline() {
        node.disk.failingSuffix = ".log";
        assertThatThrownBy(() -> clean(SwapTest::isTenth)).hasMessageContaining("cannot sync");
        assertThat(node.store.health()).isEqualTo(DiskHealth.OFFLINE);
    }

    /** Five sealed segments; the leader epoch changes at offset 20. */
    private void begin(long seed) {
        node = new SimulatedStore(seed, TINY);
        node.machine.run(node::open);
        log().setPolicy(COMPACT);
        written = LongStream.range(0, BATCHES)
                .mapToObj(offset -> contentOf(append(log(), offset < 20 ? 0 : 1, batch(0, 1_000, Codec.NONE, offset))))
                .toList();
        seal();
    }

    private void seal() {
        log().rememberHighWatermark(log().end());
        cleanable().roll();
        node.sim.runFor(400);
    }

    private List<ByteString> compacted() {
        return List.of(
                filler(0, 4, 0),
                written.get(4),
                filler(5, 14, 0),
                written.get(14),
                filler(15, 20, 0),
                filler(20, 24, 1),
                written.get(24),
                filler(25, 30, 1));
    }

    private static boolean isTenth(long offset) {
        return offset % 10 == 4;
    }

    private void clean(LongPredicate keeps) throws IOException {
        Cleaning pass = cleanable().beginCleaning();
        Cleaning.Rewrite rewrite = rewrite(pass, pass.segments(), keeps);
        boolean durable = node.await(done -> pass.swap(rewrite, log().end(), Long.MAX_VALUE, done));
        assertThat(durable).isTrue();
        node.sim.runFor(100);
    }

    private static Cleaning.Rewrite rewrite(Cleaning pass, List<SegmentSummary> inputs, LongPredicate keeps)
            throws IOException {
        Cleaning.Rewrite rewrite = pass.rewrite(inputs);
        try {
            for (SegmentSummary input : inputs) {
                try (Cleaning.Cursor cursor = pass.open(input, input.baseOffset())) {
                    for (Batch batch = cursor.next(); batch != null; batch = cursor.next()) {
                        if (keeps.test(batch.baseOffset())) {
                            rewrite.append(batch);
                        }
                    }
                }
            }
            rewrite.finish();
            return rewrite;
        } catch (IOException e) {
            pass.onFailed(e);
            pass.abort(rewrite);
            throw e;
        }
    }

    private static ByteString filler(long baseOffset, long end, int leaderEpoch) {
        return contentOf(Batch.filler(baseOffset, end, leaderEpoch, Batch.NO_TIMESTAMP));
    }

    private CleanableLog cleanable() {
        return ((PartitionLog) log()).cleaning();
    }

    private Log log() {
        return node.log(ORDERS);
    }
}
