package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.SimulatedStore.partition;
import static dev.millrace.storage.TestBatches.append;
import static dev.millrace.storage.TestBatches.contentOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("A25")
class FullDiskTest {
    private static final Path BALLAST = SimulatedStore.HOME.resolve("ballast");
    private static final Sizes SIZES = new Sizes(TINY);

    private SimulatedStore node = SimulatedStore.opened(TINY);

    @ParameterizedTest
    @ValueSource(ints = {1, 2_000})
    void refusesAppendsWhileAllThatItTookStillFits(int logs) throws IOException {
        leaveFree(2 << 20);
        for (int i = 0; node.store.whyNoAppend(1_100) == null; i++) {
            append(node.log(partition(i % logs)), 1_000);
            if (i % 20 == 0) {
                node.sync();
            }
        }
        Failure refusal = node.store.whyNoAppend(1);
        assertThat(refusal.code()).isEqualTo(ErrorCode.DISK_FULL);
        assertThat(refusal.message()).containsPattern("millrace has \\d+ bytes free, and needs \\d+ .*Delete a topic");

        node.close();
        assertThat(node.disk.exists(BALLAST)).isTrue();
        assertThat(node.disk.usableBytes(BALLAST)).isBetween(1L, 1L << 20);
    }

    @Test
    void resumesOnlyWithMoreRoomThanItStoppedAt() {
        assertThat(healthWithFree(SIZES.reserveBytes())).isEqualTo(DiskHealth.HEALTHY);
        assertThat(healthWithFree(SIZES.reserveBytes() - 1)).isEqualTo(DiskHealth.FULL);
        assertThat(healthWithFree(SIZES.resumeBytes() - 1)).isEqualTo(DiskHealth.FULL);
        assertThat(node.meters
                        .get("millrace.storage.health")
                        .tag("state", "full")
                        .gauge()
                        .value())
                .isOne();
        assertThat(healthWithFree(SIZES.resumeBytes())).isEqualTo(DiskHealth.HEALTHY);
        assertThat(node.meters.get("millrace.storage.free").gauge().value()).isEqualTo((double) SIZES.resumeBytes());
    }

    @Test
    void refusesOneBatchThatIsLargerThanTheRoom() {
        assertThat(healthWithFree(1 << 20)).isEqualTo(DiskHealth.HEALTHY);
        assertThat(node.store.whyNoAppend(2 << 20).code()).isEqualTo(ErrorCode.DISK_FULL);
        assertThat(node.store.whyNoAppend(1_000)).isNull();
    }

    @Test
    void spendsTheBallastOnACheckpointAndTakesItBackLater() throws IOException {
        List<ByteString> written = appendSynced(ORDERS, 3);
        leaveFree(0);
        node.awaitCheckpoint();
        assertThat(node.filesOf(ORDERS, ".log")).isNotEmpty();
        assertThat(node.disk.exists(BALLAST)).isFalse();

        assertThat(healthWithFree(1 << 20)).isEqualTo(DiskHealth.HEALTHY);
        assertThat(node.disk.exists(BALLAST)).isTrue();
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void startsReadsAndStopsWhileAnotherProgramTakesEveryFreedByte() throws IOException {
        List<ByteString> written = appendSynced(ORDERS, 30);
        node.machine.setDiskCapacity(0);
        node.awaitCheckpoint();
        assertThat(node.store.health()).isEqualTo(DiskHealth.FULL);

        node.closeAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isFalse();
        assertThat(node.store.health()).isEqualTo(DiskHealth.FULL);
        node.sync();
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);

        assertThat(healthWithFree(1 << 20)).isEqualTo(DiskHealth.HEALTHY);
        node.closeAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isTrue();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void deletingALogCuresACheckpointThatHasNoRoom(boolean restarts) throws IOException {
        appendSynced(REFUNDS, 300);
        node.awaitCheckpoint();
        appendSynced(REFUNDS, 1);
        List<ByteString> written = appendSynced(ORDERS, 50);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() - SIZES.ballastBytes());
        node.awaitCheckpoint();
        if (restarts) {
            node.cutPowerAndReopen();
        }

        node.store.delete(REFUNDS);
        node.sim.runUntil(() -> node.store.health() == DiskHealth.HEALTHY, 2_000);
        node.cutPowerAndReopen();
        assertThat(node.store.ids()).containsExactly(ORDERS);
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void startsAfterACrashBetweenRemovingADeletedLogsFilesAndCommittingThat() throws IOException {
        appendSynced(REFUNDS, 30);
        node.awaitCheckpoint();
        List<ByteString> written = appendSynced(ORDERS, 30);
        node.machine.setDiskCapacity(0);
        node.store.delete(REFUNDS);
        node.sim.runFor(100);
        assertThat(node.disk.exists(node.folderOf(REFUNDS))).isFalse();

        node.reopen();
        assertThat(node.store.ids()).containsExactly(ORDERS);
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void deletingRecordsCuresACheckpointThatHasNoRoom(boolean restarts) throws IOException {
        List<ByteString> refunds = appendSynced(REFUNDS, 300);
        node.awaitCheckpoint();
        List<ByteString> orders = appendSynced(ORDERS, 50);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() - SIZES.ballastBytes());
        node.awaitCheckpoint();
        if (restarts) {
            node.cutPowerAndReopen();
        }

        node.log(REFUNDS).deleteBefore(295);
        node.sim.runUntil(() -> node.store.health() == DiskHealth.HEALTHY, 2_000);
        node.cutPowerAndReopen();
        assertThat(node.contents(REFUNDS)).isEqualTo(refunds.subList(295, 300));
        assertThat(node.contents(ORDERS)).isEqualTo(orders);
    }

    @Test
    void startsAfterACrashBetweenRemovingDeletedRecordsFilesAndCommittingThat() throws IOException {
        List<ByteString> written = appendSynced(ORDERS, 60);
        node.awaitCheckpoint();
        node.machine.setDiskCapacity(0);
        appendSynced(REFUNDS, 1);
        node.log(ORDERS).deleteBefore(50);
        node.sim.runFor(600);
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(1);

        node.reopen();
        assertNoDamage();
        assertThat(node.contents(ORDERS)).isEqualTo(written.subList(50, 60));
    }

    @Test
    void removalsThatTheJournalCannotTakeAreNoDamageWhereverThePowerFails() throws IOException {
        boolean cut = true;
        for (int operation = 1; cut; operation++) {
            node = new SimulatedStore(operation, TINY);
            node.open();
            List<ByteString> written = appendSynced(ORDERS, 60);
            appendSynced(REFUNDS, 20);
            startWithNoRoom();

            node.machine.cutPowerAtFileOperation(operation);
            node.log(ORDERS).deleteBefore(50);
            node.store.delete(REFUNDS);
            node.sim.runFor(600);
            cut = !node.machine.isUp();
            node.machine.spareFileOperations();
            node.cutPowerAndReopen();

            assertNoDamage();
            boolean removed = !cut || node.log(ORDERS).start() > 0;
            assertThat(node.contents(ORDERS)).isEqualTo(written.subList(removed ? 50 : 0, 60));
            assertThat(node.contents(REFUNDS)).hasSize(removed ? 0 : 20);
        }
    }

    @Test
    void keepsTheFileOfASegmentWhoseTruncationACrashWouldUndo() throws IOException {
        List<ByteString> written = appendSynced(ORDERS, 60);
        startWithNoRoom();
        node.log(ORDERS).truncate(50);
        node.log(ORDERS).deleteBefore(50);
        node.sim.runFor(3_000);
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(1);

        node.reopen();
        assertNoDamage();
        assertThat(node.contents(ORDERS)).isEqualTo(written.subList(50, 60));
    }

    @Test
    void aRemovalDoesNotTouchTheLogThatTakesADeletedOnesPlace() throws IOException {
        appendSynced(ORDERS, 20);
        startWithNoRoom();
        node.store.delete(ORDERS);
        node.sim.runFor(600);
        healthWithFree(1 << 20);
        List<ByteString> written = appendSynced(ORDERS, 20);
        node.awaitCheckpoint();
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void removesTheFilesOfMoreLogsThanItCanName() throws IOException {
        List<PartitionId> ids = IntStream.range(10, 20 + Removals.NAMED_LOGS_MAX)
                .mapToObj(SimulatedStore::partition)
                .toList();
        ids.forEach(id -> appendSynced(id, 1));
        startWithNoRoom();
        ids.forEach(node.store::delete);
        node.sim.runFor(3_000);
        assertThat(node.machine.files())
                .noneMatch(file -> ids.stream().map(node::folderOf).anyMatch(file::startsWith));
        assertThat(node.store.health()).isEqualTo(DiskHealth.FULL);
    }

    @Test
    void saysWhatANewFolderLacks() {
        var cramped = new SimulatedStore(1, TINY);
        cramped.machine.setDiskCapacity(128 << 10);
        assertThatThrownBy(cramped::open).hasMessageContaining("journal needs 262144 more bytes");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void keepsWhatWasSyncedWhereverTheRoomRunsOut(boolean withReadErrors) throws IOException {
        for (int seed = 0; seed < 30; seed++) {
            node = new SimulatedStore(seed, TINY);
            node.open();
            List<List<ByteString>> logs = IntStream.range(0, 3)
                    .<List<ByteString>>mapToObj(index -> new ArrayList<>())
                    .toList();
            for (int step = 0; step < 40; step++) {
                leaveFree(node.sim.random().nextInt(-60_000, 60_000));
                node.disk.unreadableSuffix = withReadErrors && node.sim.random().nextBoolean() ? ".log" : "/none";
                int index = node.sim.random().nextInt(logs.size());
                change(partition(index), logs.get(index));
                node.sim.runFor(node.sim.random().nextInt(600));
                cutPowerSometimesIfSynced();
            }
            assertThat(healthWithFree(4 << 20)).as("seed %d", seed).isEqualTo(DiskHealth.HEALTHY);
            node.closeAndReopen();
            for (int index = 0; index < logs.size(); index++) {
                assertThat(node.contents(partition(index))).as("seed %d", seed).isEqualTo(logs.get(index));
            }
        }
    }

    private void change(PartitionId id, List<ByteString> expected) {
        switch (node.sim.random().nextInt(8)) {
            case 0 -> {
                node.store.delete(id);
                expected.clear();
            }
            case 1 -> {
                expected.subList(node.sim.random().nextInt(expected.size() + 1), expected.size())
                        .clear();
                node.log(id).truncate(expected.size());
            }
            default -> expected.addAll(append(node.log(id), 5, node.sim.random().nextInt(4_000)));
        }
    }

    private void cutPowerSometimesIfSynced() throws IOException {
        var synced = new ArrayList<Boolean>();
        node.store.afterSync(() -> synced.add(true));
        node.sim.runFor(5);
        if (!synced.isEmpty() && node.sim.random().nextInt(8) == 0) {
            node.cutPowerAndReopen();
        }
    }

    private List<ByteString> appendSynced(PartitionId id, int count) {
        var written = new ArrayList<ByteString>();
        for (int i = 1; i <= count; i++) {
            written.add(contentOf(append(node.log(id), 1_000)));
            if (i % 10 == 0 || i == count) {
                node.sync();
            }
        }
        return written;
    }

    /** What has been written is in segments. The journal then takes nothing until a checkpoint has found room. */
    private void startWithNoRoom() throws IOException {
        node.awaitCheckpoint();
        appendSynced(partition(2), 1);
        node.machine.setDiskCapacity(0);
        node.cutPowerAndReopen();
    }

    private void assertNoDamage() {
        var damage = new ArrayList<Damage>();
        node.store.damage().watch(damage::add);
        assertThat(damage).isEmpty();
    }

    private void leaveFree(long bytes) {
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() + bytes);
    }

    private DiskHealth healthWithFree(long bytes) {
        leaveFree(bytes);
        node.sim.runFor(2_000);
        return node.store.health();
    }
}
