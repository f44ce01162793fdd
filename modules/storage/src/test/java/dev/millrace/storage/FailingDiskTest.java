package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.LostLogs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A disk that fails, or stalls. */
class FailingDiskTest {
    private final SimulatedStore node = SimulatedStore.opened(TINY);

    @ParameterizedTest
    @ValueSource(strings = {"journal", ".log", "manifest-0"})
    @Tag("A22")
    void goesOfflineAtTheFirstFailedSyncAndTriesNoOther(String suffix) throws IOException {
        List<ByteString> synced = append(node.log(ORDERS), 2, 100);
        node.sync();
        node.disk.failingSuffix = suffix;
        append(node.log(ORDERS), 10, 3_000);
        node.awaitCheckpoint();
        assertThat(node.store.health()).isEqualTo(DiskHealth.OFFLINE);
        assertThat(node.store.whyNoAppend(1).message()).contains("offline", "Input/output error", "restart");

        int writes = node.disk.writes;
        var durable = new ArrayList<Boolean>();
        node.store.afterSync(() -> durable.add(true));
        append(node.log(ORDERS), 100);
        node.awaitCheckpoint();
        node.close();
        assertThat(durable).isEmpty();
        assertThat(node.disk.failures).isOne();
        assertThat(node.disk.writes).isEqualTo(writes);
        assertThat(node.disk.openFiles).isZero();

        node.cutPowerAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isFalse();
        assertThat(node.contents(ORDERS)).startsWith(synced.toArray(ByteString[]::new));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("A22")
    void whatTheNextRunShowsOfAFailedWriteIsDurable(boolean onAFullDisk) throws IOException {
        append(node.log(ORDERS), 2, 100);
        node.sync();
        node.machine.failNextSync();
        append(node.log(ORDERS), 3, 3_000);
        node.sim.runFor(10);
        assertThat(node.store.health()).isEqualTo(DiskHealth.OFFLINE);

        if (onAFullDisk) {
            node.machine.setDiskCapacity(0);
        }
        node.reopen();
        List<ByteString> shown = node.contents(ORDERS);
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).hasSizeGreaterThanOrEqualTo(2).isEqualTo(shown);
    }

    @Test
    @Tag("A22")
    void aFailedSyncIsNotPutDownToAFullDisk() {
        append(node.log(ORDERS), 100);
        node.sim.runFor(100);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes());
        node.machine.failNextSync();
        node.awaitCheckpoint();
        assertThat(node.store.health()).isEqualTo(DiskHealth.OFFLINE);
    }

    @Test
    @Tag("A22")
    void aSyncThatFailsDuringAStopEndsItUncleanly() throws IOException {
        append(node.log(ORDERS), 100);
        node.sync();
        node.machine.failNextSync();
        node.closeAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isFalse();
        assertThat(node.log(ORDERS).end()).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("A23")
    void aPassingReadErrorWhileASegmentGrowsDestroysNothing(boolean atAStop) throws IOException {
        var written = new ArrayList<>(append(node.log(ORDERS), 2, 100));
        node.closeAndReopen();
        node.disk.unreadableSuffix = ".log";
        written.addAll(append(node.log(ORDERS), 30, 1_000));
        if (!atAStop) {
            node.awaitCheckpoint();
            assertThat(node.store.health()).isEqualTo(DiskHealth.HEALTHY);
        }

        node.closeAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isTrue();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    @Tag("A23")
    void aStartPutsNoReplayedRecordInABadBlock() throws IOException {
        append(node.log(ORDERS), 100);
        node.closeAndReopen();
        List<ByteString> replayed = append(node.log(ORDERS), 1, 100);
        node.sync();
        Path segment = node.filesOf(ORDERS, ".log").get(0);
        node.machine.breakSector(segment, 0);

        node.cutPowerAndReopen();
        node.closeAndReopen();
        var read = new ArrayList<ByteString>();
        node.read(ORDERS, 1, 1_000, read);
        assertThat(read).isEqualTo(replayed);
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 5, 25})
    @Tag("A23")
    void aTruncationMayOvertakeTheMoveToANewFile(int end) throws IOException {
        var written = new ArrayList<>(append(node.log(ORDERS), 2, 100));
        node.closeAndReopen();
        node.disk.unreadableSuffix = ".log";
        node.machine.stallDisk(1_200);
        written.addAll(append(node.log(ORDERS), 30, 1_000));
        node.awaitCheckpoint();
        node.log(ORDERS).truncate(end);
        written.subList(end, written.size()).clear();
        written.addAll(append(node.log(ORDERS), 2, 50));
        node.awaitCheckpoint();

        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void anIndexThatCannotBeWrittenStopsNothing() throws IOException {
        node.disk.refusesWrite = (path, position) -> path.toString().endsWith(".index");
        List<ByteString> written = append(node.log(ORDERS), 10, 1_000);
        node.awaitCheckpoint();
        assertThat(node.store.health()).isEqualTo(DiskHealth.HEALTHY);

        node.closeAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    /** As on a full copy-on-write volume. The first copy has committed the checkpoint, so it must not be undone. */
    @Test
    @Tag("A25")
    void aHalfWrittenCommitIsNotPutDownToAFullDisk() throws IOException {
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() + (32 << 10));
        node.disk.refusesWrite = (path, position) -> path.endsWith("checkpoint") && position > 0;
        List<ByteString> written = append(node.log(ORDERS), 1, 100);
        node.awaitCheckpoint();

        node.reopen();
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    @Tag("A26")
    void aStopDoesNotWaitForAFailedDiskThatHangs() {
        node.machine.stallDisk(60_000);
        node.store.goOffline(new IOException("Input/output error"));
        var closed = new ArrayList<Boolean>();
        node.store.close(true, () -> closed.add(true));
        node.sim.runFor(1_100);
        assertThat(closed).hasSize(1);
    }

    @Test
    @Tag("A11")
    void reportsAStallAndIsSlowToTrustTheDiskAgain() {
        node.machine.stallDisk(3_000);
        append(node.log(ORDERS), 100);
        assertThat(healthAfter(1_700)).isEqualTo(DiskHealth.HEALTHY);
        assertThat(healthAfter(400)).isEqualTo(DiskHealth.STALLED);
        assertThat(node.store.whyNoAppend(1).code()).isEqualTo(ErrorCode.STORAGE_ERROR);

        assertThat(healthAfter(3_000)).isEqualTo(DiskHealth.STALLED);
        assertThat(node.store.whyNoAppend(1)).isNull();
        assertThat(healthAfter(3_500)).isEqualTo(DiskHealth.HEALTHY);
    }

    @Test
    @Tag("A11")
    void reportsACheckpointThatHoldsUpAppends() {
        node.machine.stallDisk(5_000);
        append(node.log(ORDERS), 1 << 20); // Too large for the journal.
        assertThat(healthAfter(2_300)).isEqualTo(DiskHealth.STALLED);
    }

    @Test
    @Tag("A11")
    void reportsAReadThatDoesNotFinish() throws IOException {
        append(node.log(ORDERS), 100);
        node.closeAndReopen();

        node.machine.stallDisk(5_000);
        node.log(ORDERS).readStored(0, 1, 1, read -> read.value().bytes().release());
        assertThat(healthAfter(2_300)).isEqualTo(DiskHealth.STALLED);
    }

    @Test
    @Tag("A11")
    void takesNeitherAPauseNorASaturatedDiskForAStall() {
        append(node.log(ORDERS), 100);
        node.machine.pause(10_000);
        assertThat(healthAfter(10_300)).isEqualTo(DiskHealth.HEALTHY);

        for (int i = 0; i < 100; i++) {
            if (i % 5 == 0) {
                node.machine.stallDisk(450);
            }
            while (node.store.hasRoom()) {
                append(node.log(ORDERS), 10_000);
            }
            assertThat(healthAfter(100)).isEqualTo(DiskHealth.HEALTHY);
        }
    }

    private DiskHealth healthAfter(long ms) {
        node.sim.runFor(ms);
        return node.store.health();
    }
}
