package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.InjectedError;
import dev.millrace.storage.StoredDamage.Mending;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One store, with the test in the other replicas' place. A batch's offset is its index in {@link #written}. */
@Tag("A23")
class StoredDamageTest {
    private static final StoreSettings SETTINGS = new StoreSettings(256 << 10, 128 << 10, 128 << 10, 1_000, 0);
    private static final StoreSettings SCRUBBED = new StoreSettings(256 << 10, 128 << 10, 128 << 10, 1_000, 50_000);

    private final SimulatedStore node = SimulatedStore.opened(SETTINGS);
    private final List<ByteString> written = new ArrayList<>(append(node.log(ORDERS), 200, 1_000));
    private final long batchBytes = written.get(0).size();
    private final List<Damage> found = new ArrayList<>();
    private int piecesOf = 30;
    private Path first;
    private Path last;

    @BeforeEach
    void emptyTheCache() throws IOException {
        restart();
        first = node.filesOf(ORDERS, ".log").get(0);
        last = node.filesOf(ORDERS, ".log").get(1);
    }

    /** In turn: the base offset, the length, the leader epoch, the magic byte, the checksum, and a record. */
    @ParameterizedTest
    @ValueSource(ints = {7, 8, 11, 15, 16, 18, 500})
    void aReaderOnlyWaitsWhileAFlippedBitIsMended(int positionInBatch) throws IOException {
        node.flipBit(first, 3 * batchBytes + positionInBatch);
        mendAllThatIsFound();

        assertThat(node.contents(ORDERS)).isEqualTo(written);
        assertThat(count("damage.found", "by", "read")).isEqualTo(1);
        assertThat(count("damage.repaired", "in", "segment")).isEqualTo(1);
        assertWholeAfterAPowerCut();
    }

    @Test
    void aTimeLookupWaitsToo() throws IOException {
        node.flipBit(first, 40 * batchBytes + 30);
        mendAllThatIsFound();

        Result<Optional<TimedOffset>> result = node.await(done -> log().findByTime(40, 200, done));
        assertThat(result.value()).contains(new TimedOffset(40, 40));
    }

    @Test
    void rewritesASectorThatCannotBeRead() throws IOException {
        node.machine.breakSector(first, 31 * batchBytes);
        mendAllThatIsFound();

        assertThat(node.read(ORDERS, 32, 1, new ArrayList<>()).value()).isEqualTo(33);
        assertWholeAfterAPowerCut();
    }

    @Test
    void rewritesAnUnreadableBlockFromCopiesThatEndInsideIt() {
        node.machine.breakSector(first, 31 * batchBytes);
        piecesOf = 1;
        mendAllThatIsFound();

        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void startsWithoutALogsFolderAndRefetchesItBesideNewAppends() throws IOException {
        written.addAll(append(log(), 5, 1_000));
        node.sync();
        node.machine.restart();
        node.disk = new WatchedDisk(node.machine.disk());
        for (Path file : node.filesOf(ORDERS, "")) {
            node.disk.delete(file);
        }
        node.disk.delete(node.folderOf(ORDERS));
        node.open();
        mendAllThatIsFound();
        node.sim.runFor(500);

        assertThat(count("damage.found", "by", "start")).isEqualTo(2);
        assertWholeAfterAPowerCut();
    }

    @Test
    void mendsAGrowingSegmentThatLostItsEnd() throws IOException {
        node.shorten(last, 10_000);
        written.addAll(append(log(), 3, 1_000));
        node.awaitCheckpoint();
        mendAllThatIsFound();

        assertThat(node.contents(ORDERS)).isEqualTo(written);
        written.addAll(append(log(), 3, 1_000));
        node.sync();
        assertWholeAfterAPowerCut();
    }

    @Test
    void losesNothingMoreToAPowerCutAtAnyFileOperationOfARepair() throws IOException {
        int operation = 0;
        for (boolean crashed = true; crashed; ) {
            node.disk.delete(last);
            node.disk.syncFolder(node.folderOf(ORDERS));
            node.flipBit(first, 50 * batchBytes + 100);
            restart();
            node.machine.cutPowerAtFileOperation(++operation);
            mendAllThatIsFound();
            log().readStored(50, 51, 1, read -> TestBatches.split(read.value()));
            node.sim.runFor(300);
            crashed = !node.machine.isUp();

            node.reopen();
            assertThat(node.read(ORDERS, 49, 1, new ArrayList<>()).value()).isEqualTo(50);
            mendAllThatIsFound();
            assertThat(node.contents(ORDERS)).isEqualTo(written);
        }
        assertThat(operation).isGreaterThan(12);
    }

    @Test
    void takesNoBatchThatIsNotTheOneThatWasLost() throws IOException {
        Damage damage = damageAt(3);
        ByteBuf otherEpoch = copyOf(3, 4);
        Batch.at(otherEpoch.nioBuffer(), 0).place(3, 1);
        ByteBuf corrupt = copyOf(3, 4).setByte(700, ~written.get(3).byteAt(700));
        int writes = node.disk.writes;

        for (ByteBuf unfit :
                List.of(otherEpoch, corrupt, copyOf(4, 9), copyOf(3, 4).writerIndex(900))) {
            assertThat(mend(damage, unfit)).isEqualTo(Mending.UNFIT);
        }
        assertThat(node.disk.writes).isEqualTo(writes);
    }

    @Test
    void stopsOnlyTheDamagedLogUntilItsFileIsRestored() throws IOException {
        Damage damage = damageAt(3);
        node.store.damage().stop(damage, "orders");

        assertThat(log().whyStopped().code()).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(log().whyStopped().message()).contains("orders", first.toString(), "offsets 3 to", "backup");
        assertThat(node.log(REFUNDS).whyStopped()).isNull();
        assertThat(node.meters.get("millrace.storage.logs.stopped").gauge().value())
                .isEqualTo(1);

        node.flipBit(first, 3 * batchBytes + 10);
        node.await(done -> node.store.damage().recheck(damage, () -> done.accept(true)));
        assertThat(log().whyStopped()).isNull();
        assertThat(List.of("logs.stopped", "damage.open"))
                .allMatch(name ->
                        node.meters.get("millrace.storage." + name).gauge().value() == 0);
    }

    /** Before the damage, at it, just past it, and past it in a file that is gone. */
    @ParameterizedTest
    @ValueSource(ints = {2, 3, 5, 150})
    void truncatesExactlyWhereAskedAndSoDoesTheReplay(int end) throws IOException {
        damageAt(3);
        node.disk.delete(last);
        log().truncate(end);
        written.subList(end, 200).clear();
        written.addAll(append(log(), 2, 300));
        node.sync();
        assertThat(found.get(0).isOver()).isEqualTo(end <= 3);

        node.cutPowerAndReopen();
        mendAllThatIsFound();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
        Result<Optional<TimedOffset>> latest = node.await(done -> log().findLatestTime(end + 2, done));
        assertThat(latest.value()).contains(new TimedOffset(end + 1, end + 1));
        assertWholeAfterAPowerCut();
    }

    @Test
    void aRepairThatADeletionOvertakesLeavesNoFile() throws IOException {
        Damage damage = damageAt(3);
        node.store.damage().mend(damage, good(copyOf(3, 9)), false, mending -> {});
        node.store.delete(ORDERS);
        node.sim.runFor(100);

        assertThat(mend(damage, copyOf(3, 9))).isEqualTo(Mending.PROGRESS);
        assertThat(node.disk.exists(node.folderOf(ORDERS))).isFalse();
    }

    @Test
    void aFullDiskOnlyPostponesARepair() throws IOException {
        node.shorten(first, 3 * batchBytes);
        Damage damage = stumbleAt(3);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes());
        assertThat(mend(damage, copyOf(3, 200))).isEqualTo(Mending.POSTPONED);
        assertThat(log().whyStopped()).isNull();

        node.machine.setDiskCapacity(1L << 40);
        assertThat(mend(damage, copyOf(3, 200))).isEqualTo(Mending.PROGRESS);
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void aFailedSyncOfARepairTakesTheFolderOffline() throws IOException {
        Damage damage = damageAt(3);
        node.machine.allowStopOn(InjectedError.class);
        node.machine.failNextSync();

        assertThat(mend(damage, copyOf(3, 9))).isEqualTo(Mending.POSTPONED);
        assertThat(node.store.health()).isEqualTo(DiskHealth.OFFLINE);
    }

    @Test
    void theScrubKeepsItsPaceAndMendsSegmentsAndIndexes() throws IOException {
        Path index = node.filesOf(ORDERS, ".index").get(0);
        ByteBuffer slots = contentsOf(index);
        node.flipBit(index, 100);
        node.disk.delete(node.filesOf(ORDERS, ".index").get(1));
        node.flipBit(first, 100 * batchBytes + 70);
        node.settings = SCRUBBED;
        restart();
        mendAllThatIsFound();

        node.sim.runFor(3_000);
        assertThat(count("scrubbed")).isBetween(80_000.0, 120_000.0);
        node.sim.runFor(3_000);
        assertThat(count("damage.found", "by", "scrub")).isEqualTo(1);
        assertThat(contentsOf(index)).isEqualTo(slots);
        assertThat(node.filesOf(ORDERS, ".index")).hasSize(2);
        assertWholeAfterAPowerCut();
    }

    @Test
    void theScrubDoesNotAlwaysBeginAtTheSamePlace() throws IOException {
        node.flipBit(last, 70);
        node.settings = SCRUBBED;
        var foundAtOnce = new HashSet<Double>();
        for (int run = 0; run < 10; run++) {
            restart();
            node.sim.runFor(1_200);
            foundAtOnce.add(count("damage.found", "by", "scrub"));
        }
        assertThat(foundAtOnce).containsExactlyInAnyOrder(0.0, 1.0);
    }

    @Test
    void theScrubStartsPausesAndGoesOnAsItsRateIsChanged() {
        LongConsumer runAt = rate -> {
            node.store.damage().setScrubBytesPerSecond(rate);
            node.sim.runFor(2_000);
        };
        runAt.accept(20_000);
        runAt.accept(0);
        double paused = count("scrubbed");
        runAt.accept(0);
        assertThat(count("scrubbed")).isEqualTo(paused).isBetween(10_000.0, 40_000.0);

        runAt.accept(50_000);
        assertThat(count("scrubbed") - paused).isBetween(80_000.0, 120_000.0);
    }

    @Test
    void theScrubLeavesAnIdleDiskAloneBetweenPasses() throws IOException {
        node.settings = new StoreSettings(256 << 10, 128 << 10, 128 << 10, 1_000, 1 << 20, 60_000);
        restart();
        node.sim.runFor(60_000);
        double onePass = count("scrubbed");
        assertThat(onePass).isEqualTo(200.0 * batchBytes);
        node.sim.runFor(5_000);
        assertThat(count("scrubbed")).isEqualTo(2 * onePass);
    }

    private Log log() {
        return node.log(ORDERS);
    }

    private void restart() throws IOException {
        node.close();
        node.reopen();
    }

    /** Flips a bit in the batch's length, which hides the batches after it too. */
    private Damage damageAt(int offset) throws IOException {
        node.flipBit(first, offset * batchBytes + 10);
        return stumbleAt(offset);
    }

    private Damage stumbleAt(int offset) {
        node.store.damage().watch(found::add);
        assertThat(node.read(ORDERS, offset, 1, new ArrayList<>()).isOk()).isFalse();
        return found.get(0);
    }

    private Mending mend(Damage damage, ByteBuf batches) {
        return node.await(done -> node.store.damage().mend(damage, good(batches), false, done));
    }

    private void mendAllThatIsFound() {
        node.store.damage().watch(this::mendInPieces);
    }

    private void mendInPieces(Damage damage) {
        if (!damage.isOver()) {
            int offset = (int) damage.wanted().offset();
            ByteBuf piece = copyOf(offset, Math.min(offset + piecesOf, written.size()));
            node.store.damage().mend(damage, good(piece), false, mending -> {
                assertThat(mending).isEqualTo(Mending.PROGRESS);
                mendInPieces(damage);
            });
        }
    }

    private Copy.Good good(ByteBuf batches) {
        return new Copy.Good(batches, new Provenance(0, 0, 0, Log.NO_LEADER_EPOCH));
    }

    private ByteBuf copyOf(int offset, int end) {
        return Unpooled.wrappedBuffer(
                ByteString.copyFrom(written.subList(offset, end)).toByteArray());
    }

    private void assertWholeAfterAPowerCut() throws IOException {
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    private double count(String meter, String... tags) {
        return node.meters.get("millrace.storage." + meter).tags(tags).counter().count();
    }

    private ByteBuffer contentsOf(Path path) throws IOException {
        try (DiskFile file = node.machine.disk().open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate((int) file.size());
            file.read(bytes, 0);
            return bytes.flip();
        }
    }
}
