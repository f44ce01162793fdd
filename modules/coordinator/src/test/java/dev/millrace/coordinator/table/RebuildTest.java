package dev.millrace.coordinator.table;

import static dev.millrace.coordinator.table.TableNode.bytes;
import static dev.millrace.coordinator.table.TableNode.entries;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.real.RocksStores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The store is a cache of the log: what it spares, and how it comes back. */
class RebuildTest {
    private final TableNode node = new TableNode(1);
    private final ScriptedLog log = node.log;

    @Test
    void anEmptyLogNeedsNoStore() {
        node.lead();

        assertThat(node.contents()).isEqualTo("[]");
        assertThat(node.machine.damageStores()).as("there is a store").isFalse();
    }

    @Test
    void neitherAFailoverNorACleanRestartReadsTheLogAgain() {
        node.replicate("a=1", "b=2");
        node.lead();
        node.stop();
        log.forgetHighWatermark();
        node.restart();
        node.settle();
        node.lead();

        assertThat(node.contents()).isEqualTo("[a=1, b=2]");
        assertThat(log.recordsRead).isEqualTo(2);
    }

    @Test
    void aKillReplaysOnlyWhatWasNotFlushed() {
        for (int i = 0; i < 100; i++) {
            node.replicate("a=" + i);
        }

        node.restart();
        node.lead();

        assertThat(node.contents()).isEqualTo("[a=99]");
        assertThat(log.recordsRead).isBetween(101L, 110L);
    }

    @Test
    @Tag("A42")
    void aCompactedLogGivesTheSameTable() {
        node.replicate("a=1");
        node.replicate("b=1");
        node.replicate("c=1");
        node.replicate("a=2", "c");
        log.compactAway(0);
        log.compactAway(2);

        node.machine.wipeDisk();
        node.restart();
        node.lead();

        assertThat(node.contents()).isEqualTo("[a=2, b=1]");
    }

    @Test
    @Tag("A42")
    void aStoreThatMissedARemovedTombstoneIsRebuilt() {
        node.replicate("gone=1");
        node.replicate("kept=1");
        node.stop();
        log.receive(entries("gone"));
        log.receive(entries("new=1"));
        log.compactAway(0);
        log.compactAway(2);

        node.restart();
        node.lead();

        assertThat(node.contents()).isEqualTo("[kept=1, new=1]");
    }

    @Test
    @Tag("A42")
    void aRunningStoreThatTheCleanerOvertakesIsRebuilt() {
        node.replicate("gone=1");
        log.receive(entries("gone"));
        log.compactAway(0);
        log.compactAway(1);

        node.replicate("new=1");
        node.lead();

        assertThat(node.contents()).isEqualTo("[new=1]");
    }

    @Test
    @Tag("A42")
    void aLogThatIsRebuiltFromACompactedLeaderTakesTheStoreAlong() {
        node.replicate("gone=1");
        log.receive(entries("gone"));
        log.rebuildWithout(0, 1);

        node.replicate("new=1");
        node.lead();

        assertThat(node.contents()).isEqualTo("[new=1]");
    }

    @Test
    @Tag("A42")
    void aStoreThatEndsBelowTheLogStartIsRebuilt() {
        node.replicate("gone=1");
        node.stop();
        log.receive(entries("gone"));
        log.receive(entries("new=1"));
        log.start = 2;

        node.restart();
        node.lead();

        assertThat(node.contents()).isEqualTo("[new=1]");
    }

    @Test
    void compactionOfWhatIsAppliedCostsNoRebuild() {
        node.replicate("a=1");
        node.replicate("a=2");
        log.compactAway(0);

        node.replicate("b=1");
        node.lead();

        assertThat(node.contents()).isEqualTo("[a=2, b=1]");
        assertThat(log.recordsRead).isEqualTo(3);
    }

    @Test
    void aLongCompactedLogIsReadOnce() {
        for (int i = 0; i < 10; i++) {
            log.receive(entries("a=" + i));
            log.receive(entries("k" + i + "=" + "x".repeat(200_000)));
            log.compactAway(2L * i);
        }

        node.lead();

        assertThat(log.recordsRead).isEqualTo(10);
    }

    @Test
    void whatAnUncleanElectionCutsIsForgottenEvenIfTheLogGrowsBackFirst() {
        node.replicate("a=1");
        node.replicate("lost=1");

        log.cut(1);
        node.replicate("b=1", "c=1");
        node.lead();

        assertThat(node.contents()).isEqualTo("[a=1, b=1, c=1]");
    }

    @Test
    @Tag("A13")
    void aStoreOfAnotherTopicIdIsNotUsed() {
        node.replicate("a=1");
        node.stop();

        log.id = new PartitionId(new UUID(2, 2), log.id.index());
        log.compactAway(0);
        log.receive(entries("b=1"));
        node.restart();
        node.lead();

        assertThat(node.contents()).isEqualTo("[b=1]");
    }

    @Test
    void aStoreOfAnotherFormatIsNotUsed() throws IOException {
        node.replicate("a=1");
        node.stop();
        try (KeyValueStore store = node.machine.stores().open(node.folder)) {
            store.write(List.of(new KeyValueStore.Change(Store.VERSION_KEY, bytes("2"))));
        }

        node.restart();
        node.lead();

        assertThat(node.contents()).isEqualTo("[a=1]");
        assertThat(log.recordsRead).isEqualTo(2);
    }

    @Test
    void damageFailsTheReadThatMeetsItAndIsGoneAfterwards() {
        node.replicate("a=1");
        node.lead();

        node.machine.damageStores();

        assertThat(node.contents()).isEqualTo("read COORDINATOR_NOT_AVAILABLE");
        node.awaitTable();
        assertThat(node.contents()).isEqualTo("[a=1]");
    }

    @Test
    void aFullDiskKeepsTheStoreAndEndsByItself() {
        node.replicate("a=1");
        node.stop();
        node.machine.setDiskCapacity(0);
        node.restart();
        log.lead();
        node.simulation.runFor(30_000);
        assertThat(node.whyNoTable().message()).contains("has no room");
        assertThat(node.meters
                        .get("millrace.tables.store.failures")
                        .functionCounter()
                        .count())
                .isBetween(10.0, 30.0);

        node.machine.setDiskCapacity(1 << 20);
        node.awaitTable();

        assertThat(node.contents()).isEqualTo("[a=1]");
        assertThat(log.recordsRead).isEqualTo(1);
    }

    @Test
    void aLogUnderRepairIsReadAgain() {
        log.readFailure = ErrorCode.STORAGE_ERROR.because("damaged");
        node.replicate("a=1");
        log.lead();
        node.simulation.runFor(2_000);
        assertThat(node.whyNoTable().code()).isEqualTo(ErrorCode.COORDINATOR_LOADING);

        log.readFailure = null;
        node.awaitTable();

        assertThat(node.contents()).isEqualTo("[a=1]");
    }

    @Test
    void aStalledDiskDoesNotHoldUpAStop() {
        node.replicate("a=1");
        node.machine.stallDisk(60_000);

        node.tables.close(() -> node.events.add("closed"));
        node.simulation.runFor(2_000);

        assertThat(node.events).containsExactly("closed");
    }

    @Test
    void rocksDbIsRebuiltWhicheverOfItsFilesIsDamagedOrMissing(@TempDir Path folder) throws IOException {
        var real = new TableNode(1, machine -> new RocksStores(), folder);
        real.replicate("a=1", "b=2", "c=3");
        real.replicate("b");
        real.stop();

        for (String name : List.of(".sst", "MANIFEST", "CURRENT")) {
            byte[] bytes = Files.readAllBytes(find(folder, name));
            bytes[10] ^= 1;
            Files.write(find(folder, name), bytes);
            assertRebuilds(real);
            Files.delete(find(folder, name));
            assertRebuilds(real);
        }
    }

    private static void assertRebuilds(TableNode real) {
        long readBefore = real.log.recordsRead;
        real.restart();
        real.lead();
        assertThat(real.contents()).isEqualTo("[a=1, c=3]");
        assertThat(real.log.recordsRead).isEqualTo(readBefore + 4);
        real.stop();
    }

    private static Path find(Path folder, String part) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> file.getFileName().toString().contains(part))
                    .max(Path::compareTo)
                    .orElseThrow();
        }
    }
}
