package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.HOME;
import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static dev.millrace.storage.SimulatedStore.ROOT;
import static dev.millrace.storage.SimulatedStore.TINY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The store stays open throughout, as a running node's does. */
class InspectorTest {
    private static final int BATCHES = 40;
    private static final Path JOURNAL = HOME.resolve("journal");

    private final SimulatedStore node = SimulatedStore.opened(TINY);
    private List<Path> segments;

    @BeforeEach
    void storeSomeSegments() throws IOException {
        TestBatches.append(node.log(ORDERS), BATCHES, 1000);
        node.awaitCheckpoint();
        segments = node.filesOf(ORDERS, ".log");
        assertThat(segments).hasSizeGreaterThan(2);
    }

    @Test
    void anIntactStoreGivesEveryBatchAndNoRemark() throws IOException {
        for (Path folder : List.of(ROOT, HOME, node.folderOf(ORDERS))) {
            Found found = readFolder(folder);
            assertThat(found.offsets)
                    .isEqualTo(LongStream.range(0, BATCHES).boxed().toList());
            assertThat(found.damage).isEmpty();
            assertThat(found.notes).isEmpty();
        }
    }

    @Test
    @Tag("A23")
    void aFlipInAnyFieldOfABatchIsFoundAndCostsOnlyThatBatch() throws IOException {
        long second = readFile(segments.get(0)).positions.get(1);
        for (int index = 0; index <= Batch.HEADER_BYTES; index++) {
            node.flipBit(segments.get(0), second + index);
            Found found = readFolder(ROOT);
            node.flipBit(segments.get(0), second + index);

            assertThat(found.damage).singleElement().asString().contains("offset 1, at position " + second);
            assertThat(found.offsets).hasSize(BATCHES - 1).doesNotContain(1L);
        }
    }

    @Test
    void bytesPastTheManifestsLengthMeanNothing() throws IOException {
        node.log(ORDERS).truncate(BATCHES - 2);
        node.awaitCheckpoint();
        Path last = segments.get(segments.size() - 1);
        node.flipBit(last, node.machine.fileBytes(last) - 1);

        Found found = readFolder(ROOT);

        assertThat(found.damage).isEmpty();
        assertThat(found.offsets).hasSize(BATCHES - 2);
    }

    @Test
    void aShortAMissingAndAnUnreadableSegmentAreEachNamed() throws IOException {
        node.shorten(segments.get(0), 5000);
        node.machine.removeFile(segments.get(1));
        node.machine.breakSector(segments.get(2), 0);

        assertThat(String.join("\n", readFolder(ROOT).damage))
                .containsSubsequence("is cut short", "cannot be read", "it is missing");
    }

    @Test
    void aSegmentThatTheNodeRemovesMeanwhileIsNotMissed() throws IOException {
        var found = new Found() {
            @Override
            public void log(SavedLog log) {
                node.store.delete(ORDERS);
                node.awaitCheckpoint();
            }
        };

        new Inspector(node.machine.disk(), found).readFolder(ROOT);

        assertThat(found.damage).isEmpty();
        assertThat(found.notes).hasSameSizeAs(segments).allMatch(note -> note.contains("meanwhile"));
    }

    @Test
    void aSegmentThatWasRemovedOnAFullDiskIsNotMissed() throws IOException {
        TestBatches.append(node.log(SimulatedStore.REFUNDS), 1000);
        node.sync();
        node.machine.setDiskCapacity(0);
        node.reopen();
        node.log(ORDERS).deleteBefore(BATCHES);
        node.sim.runFor(600);

        Found found = readFolder(ROOT);
        assertThat(found.damage).isEmpty();
        assertThat(found.notes).filteredOn(note -> note.contains("meanwhile")).hasSameSizeAs(segments);
    }

    @Test
    void aSegmentWhoseDeletionIsJournalledMayBeGoneAlready() throws IOException {
        node.log(ORDERS).deleteBefore(readFile(segments.get(1)).offsets.get(1));
        node.sync();
        node.machine.removeFile(segments.get(0));
        node.machine.removeFile(segments.get(1));

        Found found = readFolder(ROOT);

        assertThat(found.notes).singleElement().asString().startsWith(segments.get(0) + ":");
        assertThat(found.damage).singleElement().asString().startsWith(segments.get(1) + ": it is missing");
    }

    @Test
    void aWrongSlotIsDamageButAnAbsentOneIsNot() throws IOException {
        List<Path> indexes = node.filesOf(ORDERS, ".index");
        node.flipBit(indexes.get(0), SegmentIndex.SLOT_BYTES + 9);
        node.machine.removeFile(indexes.get(1));

        Found found = readFolder(ROOT);

        assertThat(found.damage).singleElement().asString().contains(indexes.get(0) + ": slot 2 is wrong");
        assertThat(found.notes).singleElement().asString().contains(indexes.get(1) + ": it lacks");
        assertThat(readFile(indexes.get(0)).damage).isEqualTo(found.damage);
    }

    @Test
    void whatANodeWouldHealIsReportedAndLeftAsItIs() throws IOException {
        Path manifest = manifests().get(0);
        List<Path> flawed = List.of(HOME.resolve("identity"), HOME.resolve("checkpoint"), manifest);
        for (Path file : flawed) {
            node.flipBit(file, 13);
        }
        Map<Path, ByteBuffer> before = everything();

        Found found = readFolder(ROOT);

        assertThat(found.damage)
                .zipSatisfy(flawed, (said, file) -> assertThat(said).startsWith(file + ": one of"));
        assertThat(found.offsets).hasSize(BATCHES);
        assertThat(everything()).isEqualTo(before);
    }

    @Test
    void withoutAManifestTheSegmentsAreStillRead() throws IOException {
        manifests().forEach(node.machine::removeFile);

        Found found = readFolder(ROOT);

        assertThat(found.damage).singleElement().asString().contains("neither it nor its copy");
        assertThat(found.offsets).hasSize(BATCHES);
    }

    @Test
    void theJournalIsListedInOrderAndOnlyItsLiveFramesCanBeDamaged() throws IOException {
        TestBatches.append(node.log(REFUNDS), 2, 100);
        node.log(REFUNDS).truncate(1);
        node.log(REFUNDS).deleteBefore(1);
        node.sync();
        TestBatches.append(node.log(REFUNDS), 100);
        node.sync();
        Found intact = readFile(JOURNAL);
        assertThat(intact.entries).endsWith("append 0", "append 1", "truncate 1", "delete-before 1", "append 1");

        node.flipBit(JOURNAL, intact.framesWithBatches.get(0) + 200);
        assertThat(readFile(JOURNAL).damage).isEmpty();

        long live = intact.framesWithBatches.get(intact.framesWithBatches.size() - 2);
        node.flipBit(JOURNAL, live + 200);
        assertThat(readFile(JOURNAL).damage).singleElement().asString().contains("offset 0 of " + REFUNDS);

        node.flipBit(JOURNAL, live + FrameFormat.HEADER_BYTES + 2);
        assertThat(readFile(JOURNAL).damage).singleElement().asString().contains("others were written after it");
    }

    @Test
    @Tag("A24")
    void whatAPowerCutLeavesIsNotDamage() throws IOException {
        for (int operation = 1; operation <= 150; operation++) {
            var crashing = new SimulatedStore(operation, TINY);
            crashing.machine.run(crashing::open);
            crashing.machine.cutPowerAtFileOperation(operation);
            for (int round = 0; crashing.machine.isUp(); round++) {
                crashing.machine.run(() -> {
                    Log log = crashing.log(ORDERS);
                    TestBatches.append(log, 20, 1000);
                    log.truncate(log.end() - 1);
                    log.deleteBefore(log.end() / 2);
                });
                crashing.sim.runFor(round % 2 == 0 ? 100 : TINY.checkpointIntervalMs());
            }
            crashing.machine.restart();
            var found = new Found();

            new Inspector(crashing.machine.disk(), found).readFolder(ROOT);

            assertThat(found.damage).as("at operation %d", operation).isEmpty();
        }
    }

    private List<Path> manifests() {
        return node.machine.files().stream()
                .filter(file -> file.toString().contains("manifest"))
                .toList();
    }

    private Map<Path, ByteBuffer> everything() throws IOException {
        Map<Path, ByteBuffer> contents = new TreeMap<>();
        for (Path path : node.machine.files()) {
            try (DiskFile file = node.machine.disk().open(path, Disk.Mode.READ)) {
                ByteBuffer bytes = ByteBuffer.allocate((int) file.size());
                file.read(bytes, 0);
                contents.put(path, bytes.flip());
            }
        }
        return contents;
    }

    private Found readFolder(Path folder) throws IOException {
        var found = new Found();
        new Inspector(node.machine.disk(), found).readFolder(folder);
        return found;
    }

    private Found readFile(Path file) throws IOException {
        var found = new Found();
        new Inspector(node.machine.disk(), found).readFile(file);
        return found;
    }

    private static class Found implements Findings {
        final List<Long> offsets = new ArrayList<>();
        final List<Long> positions = new ArrayList<>();
        final List<Long> framesWithBatches = new ArrayList<>();
        final List<String> entries = new ArrayList<>();
        final List<String> damage = new ArrayList<>();
        final List<String> notes = new ArrayList<>();
        private long framePosition;

        @Override
        public void batch(long position, Batch batch) {
            offsets.add(batch.baseOffset());
            positions.add(position);
        }

        @Override
        public void frame(long position, long sequence, int sizeBytes, String state) {
            framePosition = position;
        }

        @Override
        public void entry(String type, PartitionId log, Batch batch) {
            entries.add(type + " " + batch.baseOffset());
            if (!framesWithBatches.contains(framePosition)) {
                framesWithBatches.add(framePosition);
            }
        }

        @Override
        public void entry(String type, PartitionId log, OptionalLong offset) {
            entries.add(type + " " + offset.orElse(-1));
        }

        @Override
        public void damage(Path file, String evidence) {
            damage.add(file + ": " + evidence);
        }

        @Override
        public void note(Path file, String remark) {
            notes.add(file + ": " + remark);
        }
    }
}
