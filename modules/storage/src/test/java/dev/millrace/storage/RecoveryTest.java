package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.HOME;
import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RecoveryTest {
    private static final Path JOURNAL = HOME.resolve("journal");

    private final SimulatedStore node = SimulatedStore.opened(TINY);

    /** A frame, of one block, for each batch. */
    private List<ByteString> appendSynced(int count) {
        var written = new ArrayList<ByteString>();
        for (int i = 0; i < count; i++) {
            written.addAll(append(node.log(ORDERS), 1, 500));
            node.sync();
        }
        return written;
    }

    @Test
    void reportsACleanStopOnlyAfterClose() throws IOException {
        assertThat(node.store.wasStoppedCleanly()).isFalse();
        node.close();
        assertThat(node.disk.openFiles).isZero();
        node.cutPowerAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isTrue();
        node.cutPowerAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isFalse();
    }

    @Test
    void aStopCanPassOnTheDoubtOfAnEarlierCrash() throws IOException {
        node.await(done -> node.store.close(false, () -> done.accept(true)));
        node.cutPowerAndReopen();
        assertThat(node.store.wasStoppedCleanly()).isFalse();
    }

    @Test
    @Tag("A23")
    void cutsATornLastFrame() throws IOException {
        List<ByteString> written = appendSynced(3);
        node.flipBit(JOURNAL, 2 * Disk.BLOCK_BYTES + 300);
        node.reopen();
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
        assertThat(node.contents(ORDERS)).isEqualTo(written.subList(0, 2));
    }

    @Test
    @Tag("A23")
    void doesNotTakeALastFrameThatWasSealedForTorn() throws IOException {
        appendSynced(3);
        node.sim.runFor(100);
        node.flipBit(JOURNAL, 2 * Disk.BLOCK_BYTES + 300);
        node.reopen();
        assertThat(node.folder.lostLogs().ids()).containsExactly(ORDERS);
    }

    @Test
    void ignoresARecordThatImitatesTheNextFrame() throws IOException {
        ByteBuffer forged = ByteBuffer.allocate(Disk.BLOCK_BYTES);
        FrameFormat.putEntryHeader(forged, FrameFormat.HEADER_BYTES, FrameFormat.DELETE, ORDERS, 0);
        FrameFormat.finish(forged, 1, 2, FrameFormat.HEADER_BYTES + FrameFormat.ENTRY_HEADER_BYTES);
        List<ByteString> written = appendSynced(1);
        try (DiskFile journal = node.disk.open(JOURNAL, Disk.Mode.WRITE)) {
            journal.write(forged, Disk.BLOCK_BYTES);
        }
        node.reopen();
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @Test
    void readsAndWritesLittleHoweverMuchIsStored() throws IOException {
        append(node.log(ORDERS), 1_000, 5_000);
        node.awaitCheckpoint();
        appendSynced(5);
        node.cutPowerAndReopen();
        assertThat(node.log(ORDERS).end()).isEqualTo(1_005);
        assertThat(node.disk.bytesRead).isLessThan(2L * TINY.journalBytes());
        assertThat(node.disk.bytesWritten).isLessThan(TINY.journalBytes() / 4);
    }

    @Test
    @Tag("A13")
    void aTopicMadeAgainNeverGetsTheOldOnesRecords() throws IOException {
        var remade = new PartitionId(new UUID(8, 8), ORDERS.index());
        for (int operation = 1; operation < 25; operation++) {
            var victim = new SimulatedStore(operation, TINY);
            victim.open();
            append(victim.log(ORDERS), 3, 500);
            victim.closeAndReopen();
            victim.machine.cutPowerAtFileOperation(operation);
            victim.store.delete(ORDERS);
            List<ByteString> fresh = append(victim.log(remade), 1, 10);
            victim.awaitCheckpoint();
            victim.cutPowerAndReopen();
            assertThat(victim.contents(remade)).isIn(List.of(), fresh);
        }
    }

    @Test
    void leavesForeignFilesAlone() throws IOException {
        appendSynced(1);
        node.close();
        List<Path> foreign =
                List.of(HOME.resolve("logs/notes"), node.folderOf(ORDERS).resolve("notes"));
        for (Path path : foreign) {
            node.disk.createFolder(path);
        }
        node.reopen();
        for (Path path : foreign) {
            assertThat(node.disk.exists(path)).isTrue();
        }
    }
}
