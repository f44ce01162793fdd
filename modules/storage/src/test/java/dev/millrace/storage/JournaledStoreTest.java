package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.SimulatedStore.partition;
import static dev.millrace.storage.TestBatches.append;
import static dev.millrace.storage.TestBatches.batch;
import static dev.millrace.storage.TestBatches.contentOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Disk;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class JournaledStoreTest {
    private final SimulatedStore node = SimulatedStore.opened(TINY);
    private final Log orders = node.log(ORDERS);

    @Test
    void syncsTheAppendsOfOneTurnInOneWrite() {
        int before = node.disk.writes;
        for (int index = 0; index < 20; index++) {
            append(node.log(partition(index)), 100);
        }
        node.sync();
        assertThat(node.disk.writes - before).isOne();
        assertThat(node.meters.get("millrace.storage.sync").timer().count()).isOne();
    }

    @Test
    void sealsTheJournalOnceWhenWritesPauseAndNeverBetweenThem() {
        int before = node.disk.writes;
        for (int i = 0; i < 10; i++) {
            append(orders, 100);
            node.sim.runFor(10);
        }
        assertThat(node.disk.writes - before).isEqualTo(10);
        node.sim.runFor(50);
        assertThat(node.disk.writes - before).isEqualTo(11);

        node.awaitCheckpoint();
        int settled = node.disk.writes;
        node.sim.runFor(10 * TINY.checkpointIntervalMs());
        assertThat(node.disk.writes).isEqualTo(settled);
    }

    @Test
    void writesNothingWhenNothingIsPending() throws IOException {
        int before = node.disk.writes;
        var ran = new ArrayList<Integer>();
        node.store.afterSync(() -> ran.add(1));
        node.store.whenRoom(() -> ran.add(2));
        assertThat(ran).isEmpty();
        node.awaitCheckpoint();
        assertThat(ran).containsExactly(1, 2);
        assertThat(node.disk.writes).isEqualTo(before);
        assertThat(node.disk.exists(node.folderOf(ORDERS))).isFalse();
    }

    @Test
    void neverRunsOutOfRoomWhileTheDiskKeepsUp() {
        for (int i = 0; i < 500; i++) {
            append(orders, 3_000);
            assertThat(node.store.hasRoom()).isTrue();
            node.sync();
        }
        assertThat(cacheBytes()).isLessThanOrEqualTo(TINY.cacheBytes() * 1.25);
    }

    @Test
    void takesAppendsWithoutRoomAndSaysWhenThereIsRoomAgain() throws IOException {
        List<ByteString> written = append(orders, 200, 3_000);
        assertThat(node.store.hasRoom()).isFalse();
        boolean hadRoom = node.await(done -> node.store.whenRoom(() -> done.accept(node.store.hasRoom())));
        assertThat(hadRoom).isTrue();
        node.sync();
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void keepsABatchThatIsLargerThanTheJournal() throws IOException {
        List<ByteString> written = List.of(
                contentOf(append(orders, 10)), contentOf(append(orders, 5 << 20)), contentOf(append(orders, 10)));
        node.sync();
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void leavesARetainedSliceAloneAfterItsSlabIsEvicted() {
        Batch batch = append(orders, 3_000);
        var slices = new ArrayList<ByteBuf>();
        orders.readCached(0, 1, 1, (memory, index, length) -> slices.add(memory.retainedSlice(index, length)));
        for (int i = 0; i < 200; i++) {
            append(orders, 3_000);
            node.sync();
        }
        assertThat(orders.isCached(0)).isFalse();
        assertThat(slices.get(0).nioBuffer()).isEqualTo(batch.bytes());
        slices.get(0).release();
    }

    @Test
    void holdsOnlyTheJournalOpenAndOneSlabWhenIdle() {
        append(orders, 100, 1_000);
        node.sim.runFor(4 * TINY.checkpointIntervalMs());
        assertThat(node.disk.openFiles).isOne();
        assertThat(cacheBytes()).isLessThanOrEqualTo(new Sizes(TINY).slabBytes());
    }

    @Test
    void boundsOpenFilesAndCheckpointsOnlyTheLogsThatChanged() throws IOException {
        int logs = SegmentWriter.MAX_OPEN_FILES + 100;
        for (int index = 0; index < logs; index++) {
            append(node.log(partition(index)), 10);
        }
        node.awaitCheckpoint();
        assertThat(node.disk.mostOpenFiles).isLessThan(SegmentWriter.MAX_OPEN_FILES + 5);
        append(orders, 10);
        node.awaitCheckpoint(); // This one rewrites the manifest, which has grown.

        long before = node.disk.bytesWritten;
        append(orders, 10);
        node.awaitCheckpoint();
        assertThat(node.disk.bytesWritten - before).isLessThan(6 * Disk.BLOCK_BYTES);
        node.cutPowerAndReopen();
        assertThat(node.store.ids()).hasSize(logs);
    }

    @Test
    void removesADeletedLogsFolderAtOnce() throws IOException {
        append(orders, 50, 1_000);
        node.awaitCheckpoint();
        node.store.delete(ORDERS);
        node.sim.runFor(50);
        assertThat(node.disk.exists(node.folderOf(ORDERS))).isFalse();
        node.cutPowerAndReopen();
        assertThat(node.store.ids()).isEmpty();
    }

    @Test
    void startsAfreshWhenADeletedLogIsAskedForAgain() throws IOException {
        append(orders, 50, 1_000);
        node.awaitCheckpoint();
        node.store.delete(ORDERS);
        List<ByteString> written = append(node.log(ORDERS), 2, 10);
        node.closeAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
        assertThat(node.filesOf(ORDERS, "")).hasSize(1);
    }

    @Test
    void rollsSegmentsAtTheLogsOwnSize() throws IOException {
        orders.setPolicy(LogPolicy.keepingAll(2_500));
        append(orders, 6, 1_000);
        node.awaitCheckpoint();
        assertThat(node.filesOf(ORDERS, ".log"))
                .extracting(file -> Long.parseLong(file.getFileName().toString().substring(0, 20)))
                .containsExactly(0L, 2L, 4L);
    }

    @Test
    void savesTheHighWatermarkAndLowersItWithTheEnd() throws IOException {
        append(orders, 10, 10);
        node.awaitCheckpoint();
        orders.rememberHighWatermark(8);
        node.awaitCheckpoint();
        node.cutPowerAndReopen();
        assertThat(node.log(ORDERS).highWatermark()).isEqualTo(8);

        node.log(ORDERS).truncate(5);
        append(node.log(ORDERS), 10, 10);
        node.sync();
        node.cutPowerAndReopen();
        assertThat(node.log(ORDERS).highWatermark()).isEqualTo(5);
    }

    @Test
    void answersForALeaderEpochThatItNeverSawWithTheOneBefore() {
        append(orders, 2, batch(0, 1, Codec.NONE, 1, 2, 3));
        append(orders, 5, batch(0, 1, Codec.NONE, 4, 5));
        assertThat(orders.endOfLeaderEpoch(1)).isEqualTo(new EpochEnd(Log.NO_LEADER_EPOCH, 0));
        assertThat(orders.endOfLeaderEpoch(4)).isEqualTo(new EpochEnd(2, 3));
        assertThat(orders.endOfLeaderEpoch(9)).isEqualTo(new EpochEnd(5, 5));
        assertThat(LongStream.of(2, 3, 99).mapToInt(orders::leaderEpochAt)).containsExactly(2, 5, 5);

        orders.truncate(4);
        assertThat(orders.endOfLeaderEpoch(9)).isEqualTo(new EpochEnd(2, 3));
    }

    @Test
    void findsTheFirstRecordAtOrAfterATimeAmongUnorderedOnes() throws IOException {
        append(orders, 0, batch(0, 10, Codec.GZIP, 30, 10, 50));
        append(orders, 0, batch(0, 10, Codec.NONE, 20, 90, 90));
        node.closeAndReopen();
        Log log = node.log(ORDERS);
        assertThat(found(done -> log.findByTime(40, 6, done))).contains(new TimedOffset(2, 50));
        assertThat(found(done -> log.findByTime(60, 4, done))).isEmpty();
        assertThat(found(done -> log.findLatestTime(6, done))).contains(new TimedOffset(4, 90));
        assertThat(found(done -> node.log(REFUNDS).findLatestTime(0, done))).isEmpty();
    }

    @Test
    void takesAMisplacedBatchForABrokenInvariant() {
        Batch batch = batch(0, 1, Codec.NONE, 1);
        batch.place(3, 0);
        assertThatThrownBy(() -> orders.append(batch)).isInstanceOf(BrokenInvariant.class);
    }

    private Optional<TimedOffset> found(Consumer<Consumer<Result<Optional<TimedOffset>>>> lookup) {
        return node.await(lookup).value();
    }

    private double cacheBytes() {
        return node.meters.get("millrace.storage.cache").gauge().value();
    }
}
