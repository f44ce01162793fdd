package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredReadTest {
    private static final StoreSettings SETTINGS = new StoreSettings(256 << 10, 128 << 10, 256 << 10, 1_000, 0);

    private final SimulatedStore node = SimulatedStore.opened(SETTINGS);
    private final List<ByteString> written = append(node.log(ORDERS), 200, 1_000);
    private final List<ByteString> got = new ArrayList<>();

    @BeforeEach
    void emptyTheCache() throws IOException {
        node.close();
        node.reopen();
    }

    /** In turn: the base offset, the length, the leader epoch, and a record. */
    @ParameterizedTest
    @ValueSource(ints = {7, 8, 11, 15, 500})
    void givesWhatLiesBeforeDamageAndThenNamesTheFile(int positionInBatch) throws IOException {
        Path segment = node.filesOf(ORDERS, ".log").get(0);
        node.flipBit(segment, 3L * written.get(0).size() + positionInBatch);

        assertThat(node.read(ORDERS, 0, 100_000, got).value()).isEqualTo(3);
        assertThat(got).isEqualTo(written.subList(0, 3));
        Failure failure = node.read(ORDERS, 3, 100_000, got).failure();
        assertThat(failure.code()).isEqualTo(ErrorCode.STORAGE_ERROR);
        assertThat(failure.message()).contains(segment.toString(), "offset 3");
        assertThat(node.read(ORDERS, 100, 1, got).value()).isEqualTo(101);
    }

    @Test
    void getsPastADamagedRecordToTheNextBatch() throws IOException {
        node.flipBit(node.filesOf(ORDERS, ".log").get(0), 3L * written.get(0).size() + 500);

        assertThat(node.read(ORDERS, 4, 1, got).value()).isEqualTo(5);
        assertThat(got).containsExactly(written.get(4));
    }

    @Test
    void takesNoSlotThatBelongsElsewhereInTheIndex() throws IOException {
        try (DiskFile index = node.disk.open(node.filesOf(ORDERS, ".index").get(0), Disk.Mode.WRITE)) {
            ByteBuffer slots = ByteBuffer.allocate((int) index.size());
            index.read(slots, 0);
            index.write(slots.position(32), 0);
        }
        long whileMisplaced = bytesReadToFind(150);
        assertThat(bytesReadToFind(150)).isLessThan(whileMisplaced / 3);
    }

    @Test
    void rebuildsAMissingIndex() throws IOException {
        long withIndex = bytesReadToFind(190);
        node.disk.delete(node.filesOf(ORDERS, ".index").get(0));
        assertThat(bytesReadToFind(190)).isGreaterThan(5 * withIndex);
        assertThat(bytesReadToFind(190)).isLessThan(2 * withIndex);
    }

    @Test
    void isNotMisledByADamagedIndex() throws IOException {
        for (int position = 0; position < 13 * 32; position += 7) {
            node.flipBit(node.filesOf(ORDERS, ".index").get(0), position);
            assertThat(bytesReadToFind(position % 200)).isPositive();
        }
    }

    @Test
    void leavesTheCacheAlone() {
        assertThat(node.contents(ORDERS)).isEqualTo(written);
        assertThat(node.log(ORDERS).isCached(199)).isFalse();
    }

    @Test
    @Tag("A27")
    void failsWhenTheLogIsDeletedMeanwhileAndLeavesNoFile() throws IOException {
        Result<Batches> result = node.await(done -> {
            node.log(ORDERS).readStored(0, 200, 1_000, done);
            node.store.delete(ORDERS);
        });
        assertThat(result.failure().message()).contains("deleted");
        node.sim.runFor(50);
        assertThat(node.disk.exists(node.folderOf(ORDERS))).isFalse();
    }

    private long bytesReadToFind(int offset) {
        long before = node.disk.bytesRead;
        got.clear();
        assertThat(node.read(ORDERS, offset, 1, got).value()).isEqualTo(offset + 1);
        assertThat(got).isEqualTo(List.of(written.get(offset)));
        return node.disk.bytesRead - before;
    }
}
