package dev.millrace.storage;

import static dev.millrace.storage.DamageStory.QUARANTINE;
import static dev.millrace.storage.SimulatedStore.HOME;
import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.protobuf.ByteString;
import dev.millrace.proto.LostLogs;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to the files that are kept twice: the manifest, its head, and the identity. */
@Tag("A23")
class ManifestDamageTest {
    private static final Path HEAD = HOME.resolve("checkpoint");
    private static final Path MANIFEST = HOME.resolve("manifest-0");
    private static final Path COPY = HOME.resolve("manifest-0.copy");

    private final DamageStory story = new DamageStory(1);
    private final SimulatedStore node = story.node;

    ManifestDamageTest() throws IOException {}

    @ParameterizedTest
    @ValueSource(strings = {"identity", "checkpoint", "manifest-0", "manifest-0.copy"})
    void aFlipInAnyByteCostsNothing(String name) throws IOException {
        Path path = HOME.resolve(name);
        int size = story.bytesOf(path).size();
        for (int at = 0; at < size; at += at % Disk.BLOCK_BYTES < 64 || size < Disk.BLOCK_BYTES ? 1 : 1008) {
            node.machine.flipBit(path, at, node.sim.random().nextInt(Byte.SIZE));
            assertThat(story.recover()).isEqualTo(LostLogs.NONE);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"identity", "checkpoint", "manifest-0", "manifest-0.copy"})
    void aBadSectorIsHealedOnce(String name) throws IOException {
        node.machine.breakSector(HOME.resolve(name), 0);
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
        assertThat(story.counted("healed")).isOne();
        node.cutPowerAndReopen();
        assertThat(story.counted("healed")).isZero();
    }

    @Test
    void eachManifestFileSuppliesTheRecordsThatTheOtherLacks() throws IOException {
        node.machine.flipBit(MANIFEST, 6, 0);
        node.machine.flipBit(COPY, story.bytesOf(COPY).size() - 1, 0);
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
        assertThat(story.bytesOf(MANIFEST)).isEqualTo(story.bytesOf(COPY));
    }

    @Test
    void aMissingManifestFileIsRestored() throws IOException {
        node.machine.disk().delete(MANIFEST);
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
        node.machine.disk().delete(COPY);
        assertThat(story.recover()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void aManifestBeyondRepairSendsTheStoreToQuarantine() throws IOException {
        node.machine.flipBit(MANIFEST, 30, 0);
        node.machine.flipBit(COPY, 31, 0);
        assertStartsOver();
    }

    @Test
    void aMissingManifestSendsTheStoreToQuarantine() throws IOException {
        node.machine.disk().delete(MANIFEST);
        node.machine.disk().delete(COPY);
        assertStartsOver();
    }

    @Test
    void aHeadBeyondRepairSendsTheStoreToQuarantine() throws IOException {
        node.shorten(HEAD, 20);
        assertStartsOver();
    }

    @Test
    void aMissingHeadSendsTheStoreToQuarantine() throws IOException {
        node.machine.disk().delete(HEAD);
        assertStartsOver();
    }

    @Test
    void aStoreOfWhichNoFileIsLeftIsNotTakenForANewOne() throws IOException {
        var emptied = SimulatedStore.opened(SimulatedStore.TINY);
        emptied.machine.kill();
        emptied.machine.disk().delete(HEAD);
        emptied.machine.disk().delete(DamageStory.JOURNAL);
        emptied.reopen();
        assertThat(emptied.folder.lostLogs()).isEqualTo(LostLogs.ALL);
    }

    @Test
    void theJournalIsUsedAgainIfThereIsNoRoomForANewOne() throws IOException {
        node.machine.disk().delete(HEAD);
        node.machine.setDiskCapacity(node.machine.diskUsedBytes() + SimulatedStore.TINY.journalBytes() / 2);
        assertThat(story.recover()).isEqualTo(LostLogs.ALL);
        node.cutPowerAndReopen();
        assertThat(node.store.ids()).isEmpty();
    }

    @Test
    void aRecordOfAnotherReleaseIsRefusedAndNotTakenForDamage() throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(story.bytesOf(MANIFEST).toByteArray());
        int checkedBytes = 8 + bytes.getInt(4);
        try (DiskFile file = node.machine.disk().open(MANIFEST, Disk.Mode.WRITE)) {
            file.write(bytes.putInt(0, 2).putInt(checkedBytes, Checksums.of(bytes, 0, checkedBytes)), 0);
        }
        assertThatIOException().isThrownBy(node::reopen).withMessageContaining("format version 2");
        assertThat(node.disk.exists(QUARANTINE)).isFalse();
    }

    private void assertStartsOver() throws IOException {
        Path segment = node.filesOf(ORDERS, ".log").get(0);
        ByteString stored = story.bytesOf(segment);

        node.reopen();
        assertThat(node.store.ids()).isEmpty();
        assertThat(node.store.wasStoppedCleanly()).isFalse();
        assertThat(story.counted("lost.stores")).isOne();
        assertThat(story.bytesOf(QUARANTINE.resolve("store-1").resolve(HOME.relativize(segment))))
                .isEqualTo(stored);

        List<ByteString> refetched = append(node.log(ORDERS), 3, 100);
        node.closeAndReopen();
        assertThat(node.contents(ORDERS)).isEqualTo(refetched);
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.ALL);
    }
}
