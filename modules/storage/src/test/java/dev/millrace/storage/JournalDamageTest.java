package dev.millrace.storage;

import static dev.millrace.storage.DamageStory.JOURNAL;
import static dev.millrace.storage.DamageStory.QUARANTINE;
import static dev.millrace.storage.DamageStory.entryAt;
import static dev.millrace.storage.DamageStory.recordAt;
import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.protobuf.ByteString;
import dev.millrace.proto.LostLogs;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("A23")
class JournalDamageTest {
    private static final LostLogs ONLY_ORDERS = new LostLogs(false, List.of(ORDERS));
    private static final LostLogs ONLY_REFUNDS = new LostLogs(false, List.of(REFUNDS));

    private final DamageStory story = new DamageStory(1);
    private final SimulatedStore node = story.node;

    JournalDamageTest() throws IOException {}

    @Test
    void aFlipInAnyByteLeavesEachLogWholeOrReportedAndAsItOnceWas() throws IOException {
        var outcomes = new HashSet<LostLogs>();
        for (int frame = 0; frame < DamageStory.FRAMES; frame++) {
            int stride = frame == 2 || frame == 3 ? 1 : 7;
            for (long at = (long) frame * Disk.BLOCK_BYTES; at < entryAt(frame, frame == 2 ? 1 : 2) + 8; at += stride) {
                var each = new DamageStory(at);
                each.node.machine.flipBit(JOURNAL, at, each.node.sim.random().nextInt(Byte.SIZE));
                LostLogs lost = each.recover();
                assertThat(at >= entryAt(frame, 0) || lost.equals(LostLogs.NONE))
                        .as("a header is mended")
                        .isTrue();
                outcomes.add(lost);
            }
        }
        assertThat(outcomes).containsExactlyInAnyOrder(LostLogs.NONE, LostLogs.ALL, ONLY_ORDERS, ONLY_REFUNDS);
    }

    @Test
    void aDamagedBatchCostsOnlyItsLogItsTailAndTheJournalIsKept() throws IOException {
        node.machine.flipBit(JOURNAL, recordAt(1, 0), 0);
        ByteString damaged = story.bytesOf(JOURNAL);

        assertThat(story.recover()).isEqualTo(ONLY_ORDERS);
        assertThat(node.log(ORDERS).end()).isEqualTo(3);
        assertThat(story.counted("lost.logs")).isOne();
        assertThat(node.disk.list(QUARANTINE)).hasSize(1);
        assertThat(story.bytesOf(QUARANTINE.resolve(node.disk.list(QUARANTINE).get(0))))
                .isEqualTo(damaged);
    }

    @Test
    void aDamagedBatchThatWasLaterCutCostsNothing() throws IOException {
        node.machine.flipBit(JOURNAL, recordAt(1, 1), 0);
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void aCutAboveADamagedBatchDoesNotLetItsLogGoOn() throws IOException {
        node.machine.flipBit(JOURNAL, recordAt(0, 1), 0);
        assertThat(story.recover()).isEqualTo(ONLY_REFUNDS);
        assertThat(node.log(REFUNDS).end()).isEqualTo(2);
    }

    @Test
    void nothingIsReplayedPastALostTruncation() throws IOException {
        node.machine.flipBit(JOURNAL, entryAt(2, 0), 0);
        assertThat(story.recover()).isEqualTo(LostLogs.ALL);
        assertThat(node.log(REFUNDS).end()).isEqualTo(4);
        assertThat(node.log(REFUNDS).lastLeaderEpoch()).isZero();
    }

    @Test
    void theLossIsKeptThroughCrashesUntilItIsForgotten() throws IOException {
        node.machine.flipBit(JOURNAL, recordAt(1, 0), 0);
        story.recover();
        node.cutPowerAndReopen();
        node.closeAndReopen();
        assertThat(story.truthfulLoss()).isEqualTo(ONLY_ORDERS);

        node.folder.forgetLostLogs();
        node.cutPowerAndReopen();
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void aZeroedHeaderIsNotTakenForTheEnd() throws IOException {
        overwrite(Disk.BLOCK_BYTES, ByteBuffer.allocate(2 * Disk.BLOCK_BYTES));
        assertThat(story.recover()).isEqualTo(LostLogs.ALL);
    }

    @ParameterizedTest
    @ValueSource(ints = {50_000, 17 << 20})
    void norIsThatOfALargeFrame(int valueBytes) throws IOException {
        var large = SimulatedStore.opened(new StoreSettings(5 * valueBytes / 2, 4 * valueBytes, 1 << 30, 60_000, 0));
        for (int bytes : new int[] {valueBytes, 10}) {
            append(large.log(ORDERS), bytes);
            large.sync();
        }
        large.sim.runFor(100);
        large.machine.kill();
        try (DiskFile file = large.machine.disk().open(JOURNAL, Disk.Mode.WRITE)) {
            file.write(ByteBuffer.allocate(Disk.BLOCK_BYTES), 0);
        }
        large.reopen();
        assertThat(large.folder.lostLogs()).isEqualTo(LostLogs.ALL);
    }

    @Test
    void aBadSectorCostsOnlyWhatFollowsIt() throws IOException {
        node.machine.breakSector(JOURNAL, entryAt(3, 0));
        assertThat(story.recover()).isEqualTo(LostLogs.ALL);
        assertThat(node.log(ORDERS).end()).isEqualTo(4);
    }

    @Test
    void aBadSectorBeyondTheLastFrameCostsNothing() throws IOException {
        node.machine.breakSector(JOURNAL, entryAt(9, 0));
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
    }

    @Test
    @Tag("A25")
    void norDoesItKeepAFullNodeFromStarting() throws IOException {
        node.machine.breakSector(JOURNAL, entryAt(9, 0));
        node.machine.setDiskCapacity(0);
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void aShortJournalIsReplayedAsFarAsItGoes() throws IOException {
        node.shorten(JOURNAL, entryAt(3, 1));
        assertThat(story.recover()).isEqualTo(LostLogs.ALL);
        assertThat(node.log(ORDERS).end()).isEqualTo(4);
    }

    @Test
    void aMissingJournalIsALossOnlyIfItWasNeeded() throws IOException {
        node.machine.disk().delete(JOURNAL);
        assertThat(story.recover()).isEqualTo(LostLogs.ALL);
        assertThat(node.log(ORDERS).end()).isEqualTo(2);

        node.folder.forgetLostLogs();
        node.close();
        node.machine.disk().delete(JOURNAL);
        node.reopen();
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void keepsNoCopyOnADiskThatIsNearlyFull() throws IOException {
        node.machine.flipBit(JOURNAL, recordAt(1, 0), 0);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() + TINY.journalBytes());
        assertThat(story.recover()).isEqualTo(ONLY_ORDERS);
        assertThat(node.disk.exists(QUARANTINE)).isFalse();
    }

    @Test
    void keepsOnlyAFewJournals() throws IOException {
        for (int crash = 0; crash < Quarantine.JOURNALS_MAX + 2; crash++) {
            node.machine.flipBit(JOURNAL, entryAt(0, 0) + 1, 0);
            node.reopen();
            for (int frame = 0; frame < 2; frame++) {
                append(node.log(ORDERS), 10);
                node.sync();
            }
        }
        assertThat(node.disk.list(QUARANTINE)).hasSize(Quarantine.JOURNALS_MAX);
    }

    @Test
    void aFrameOfAnotherReleaseIsRefusedAndNotTakenForDamage() throws IOException {
        ByteBuffer header = ByteBuffer.wrap(
                story.bytesOf(JOURNAL).substring(0, FrameFormat.HEADER_BYTES).toByteArray());
        int checkedBytes = FrameFormat.HEADER_BYTES - Integer.BYTES;
        overwrite(0, header.putInt(4, 2).putInt(checkedBytes, Checksums.of(header, 0, checkedBytes)));

        assertThatIOException().isThrownBy(node::reopen).withMessageContaining("format version 2");
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
        assertThat(node.disk.openFiles).isZero();
    }

    private void overwrite(long position, ByteBuffer bytes) throws IOException {
        try (DiskFile file = node.machine.disk().open(JOURNAL, Disk.Mode.WRITE)) {
            file.write(bytes, position);
            file.sync();
        }
    }
}
