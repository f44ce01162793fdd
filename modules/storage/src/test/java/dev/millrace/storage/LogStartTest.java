package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static dev.millrace.storage.TestBatches.append;
import static dev.millrace.storage.TestBatches.batch;
import static dev.millrace.storage.TestBatches.contentOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("A28")
class LogStartTest {
    enum Place {
        CACHE,
        JOURNAL,
        SEGMENTS
    }

    private final SimulatedStore node = SimulatedStore.opened(TINY);

    @ParameterizedTest
    @EnumSource
    void theStartSurvivesAndLiftsTheHighWatermark(Place place) throws IOException {
        List<ByteString> written = append(log(), 40, 1_000);
        log().deleteBefore(33);
        moveTo(place);
        assertThat(log().start()).isEqualTo(33);
        assertThat(log().highWatermark()).isEqualTo(33);
        assertThat(node.contents(ORDERS)).isEqualTo(written.subList(33, 40));
        assertThat(node.read(ORDERS, 32, 1, new ArrayList<>()).failure().code())
                .isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
    }

    @Test
    void filesGoLongBeforeTheCheckpointInterval() throws IOException {
        node.settings = new StoreSettings(256 << 10, 128 << 10, 16 << 10, 3_600_000, 0);
        append(log(), 40, 1_000);
        node.closeAndReopen();
        log().deleteBefore(33);
        node.sim.runFor(400);
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(1);

        log().deleteBefore(40);
        node.sim.runFor(400);
        assertThat(node.disk.exists(node.folderOf(ORDERS))).isFalse();
        assertThat(log().sizeBytes()).isZero();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("B17")
    void anEmptiedLogKeepsItsEndItsLastLeaderEpochAndItsProducers(Place place) throws IOException {
        append(log(), 1, from(7, 0));
        append(log(), 3, from(7, 2));
        log().deleteBefore(4);
        moveTo(place);
        assertThat(List.of(log().start(), log().highWatermark(), log().end())).containsOnly(4L);
        assertThat(log().endOfLeaderEpoch(3)).isEqualTo(new EpochEnd(3, 4));
        assertThat(log().endOfLeaderEpoch(1)).isEqualTo(new EpochEnd(Log.NO_LEADER_EPOCH, 4));
        assertThat(log().checkSequence(from(7, 2))).isInstanceOf(SequenceCheck.Duplicate.class);
        assertThat(firstAt(0)).isEmpty();
        assertThat(latest()).isEmpty();
        assertThat(append(log(), 1).baseOffset()).isEqualTo(4);
    }

    @ParameterizedTest
    @EnumSource
    @Tag("B17")
    void lookupsByTimeIgnoreTheRecordsBelowAStartInsideABatch(Place place) throws IOException {
        append(log(), 0, batch(0, 2_000, Codec.NONE, 900));
        append(log(), 0, batch(0, 2_000, Codec.NONE, 800, 10, 30, 20));
        append(log(), 0, batch(0, 2_000, Codec.NONE, 25));
        node.awaitCheckpoint();
        log().deleteBefore(2);
        moveTo(place);
        assertThat(firstAt(0)).contains(new TimedOffset(2, 10));
        assertThat(firstAt(11)).contains(new TimedOffset(3, 30));
        assertThat(firstAt(31)).isEmpty();
        assertThat(latest()).contains(new TimedOffset(3, 30));
    }

    @ParameterizedTest
    @EnumSource
    void aTruncationStopsAtAStartInsideABatch(Place place) throws IOException {
        append(log(), 0, batch(0, 10, Codec.NONE, 1, 2, 3, 4));
        node.awaitCheckpoint();
        log().deleteBefore(2);
        log().truncate(3);
        ByteString next = contentOf(append(log(), 1, batch(0, 10, Codec.NONE, 5)));
        moveTo(place);
        assertThat(log().end()).isEqualTo(3);
        assertThat(node.contents(ORDERS)).containsExactly(next);
    }

    @ParameterizedTest
    @EnumSource
    void aReplicaBeginsAtAnothersOriginInsideABatch(Place place) throws IOException {
        Log leader = node.log(SimulatedStore.REFUNDS);
        append(leader, 2, from(7, 0));
        Batch straddler = append(leader, 2, from(8, 0));
        leader.deleteBefore(3);
        append(log(), 5, from(9, 0));
        node.awaitCheckpoint();

        log().restartAt(leader.origin());
        assertThat(log().endOfLeaderEpoch(5)).isEqualTo(new EpochEnd(2, 3));
        assertThat(log().isNext(straddler)).isTrue();
        log().append(straddler);
        moveTo(place);
        assertThat(List.of(log().start(), log().highWatermark(), log().end())).containsExactly(3L, 3L, 4L);
        assertThat(node.contents(ORDERS)).containsExactly(contentOf(straddler));
        assertThat(log().checkSequence(from(7, 0))).isInstanceOf(SequenceCheck.Duplicate.class);
        assertThat(log().checkSequence(from(8, 2))).isEqualTo(SequenceCheck.NEXT);
        assertThat(log().checkSequence(from(9, 2))).isInstanceOf(SequenceCheck.Refused.class);
    }

    @ParameterizedTest
    @EnumSource
    void aRebuildStartsFromNothingButKeepsTheRemovalBound(Place place) throws IOException {
        append(log(), 40, 1_000);
        log().deleteBefore(20);
        node.awaitCheckpoint();
        log().setRemovalBound(30);
        log().restartAt(LogOrigin.NONE);
        assertThat(log().lastLeaderEpoch()).isEqualTo(Log.NO_LEADER_EPOCH);
        List<ByteString> written = append(log(), 3, 10);
        moveTo(place);
        assertThat(log().highWatermark()).isZero();
        assertThat(log().removalBound()).isEqualTo(30);
        assertThat(node.contents(ORDERS)).isEqualTo(written);
    }

    @ParameterizedTest
    @EnumSource
    void aFillerThatBeginsBelowTheEndIsTrimmed(Place place) throws IOException {
        Batch first = append(log(), 0, batch(0, 10, Codec.NONE, 1, 2));
        assertThat(log().isNext(batch(0, 10, Codec.NONE, 1, 2, 3))).isFalse();
        assertThat(log().isNext(Batch.filler(0, 2, 0, -1))).isFalse();
        assertThat(log().isNext(Batch.filler(3, 9, 0, -1))).isFalse();
        log().append(Batch.filler(0, 9, 0, -1));
        moveTo(place);
        assertThat(node.contents(ORDERS)).containsExactly(contentOf(first), contentOf(Batch.filler(2, 9, 0, -1)));
    }

    @Test
    @Tag("A27")
    void aReadInFlightFailsOnlyIfTheStartPassesIt() throws IOException {
        append(log(), 40, 1_000);
        node.closeAndReopen();
        var passed = new ArrayList<Result<Batches>>();
        var spared = new ArrayList<Result<Batches>>();
        var found = new ArrayList<Result<Optional<TimedOffset>>>();
        log().readStored(0, 40, 1, passed::add);
        log().readStored(35, 40, 1, spared::add);
        log().findByTime(0, 40, found::add);
        log().deleteBefore(33);
        node.sim.runFor(400);
        assertThat(passed.get(0).failure().code()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
        assertThat(TestBatches.split(spared.get(0).value())).hasSize(1);
        assertThat(found.get(0).value()).contains(new TimedOffset(33, 33));
    }

    @Test
    void aStartPastBatchesThatBypassedTheJournalInVainIsNotReplayed() throws IOException {
        node.settings = TINY.withBypassBytes(2_000);
        node.closeAndReopen();
        append(log(), 2, 10);
        node.sync();
        node.disk.refusesWrite = (path, position) -> path.toString().endsWith(".log");
        append(log(), 2, 3_000);
        log().deleteBefore(3);
        node.sim.runFor(100);
        node.cutPowerAndReopen();
        assertThat(log().end()).isEqualTo(2);
        assertThat(log().start()).isEqualTo(2);
    }

    @Test
    void neitherALookupNorAStepOfTheStartCostsMoreWithManySegments() throws IOException {
        log().setPolicy(LogPolicy.keepingAll(1));
        append(log(), 1_000, 1);
        node.closeAndReopen();
        log().deleteBefore(1); // Gives the manifest its chance to be rewritten.
        node.awaitCheckpoint();
        assertThat(node.filesOf(ORDERS, ".log")).hasSize(999);

        node.disk.bytesRead = 0;
        assertThat(firstAt(700)).contains(new TimedOffset(700, 700));
        assertThat(node.disk.bytesRead).isEqualTo(Disk.BLOCK_BYTES);
        long before = manifestBytes();
        log().deleteBefore(2);
        node.awaitCheckpoint();
        assertThat(manifestBytes() - before).isBetween(1L, 200L);
    }

    private long manifestBytes() {
        return node.machine.files().stream()
                .filter(file -> file.toString().contains("manifest"))
                .mapToLong(node.machine::fileBytes)
                .sum();
    }

    /** Has the latest changes come from that place. */
    private void moveTo(Place place) throws IOException {
        switch (place) {
            case CACHE -> {}
            case JOURNAL -> {
                node.sync();
                node.cutPowerAndReopen();
            }
            case SEGMENTS -> node.closeAndReopen();
        }
    }

    private Log log() {
        return node.log(ORDERS);
    }

    private Optional<TimedOffset> firstAt(long timestampMs) {
        Result<Optional<TimedOffset>> found = node.await(done -> log().findByTime(timestampMs, log().end(), done));
        return found.value();
    }

    private Optional<TimedOffset> latest() {
        Result<Optional<TimedOffset>> found = node.await(done -> log().findLatestTime(log().end(), done));
        return found.value();
    }

    /** Two records. */
    private static Batch from(long producerId, int sequence) {
        Batch batch = batch(0, 1, Codec.NONE, 1, 2);
        batch.stamp(producerId, (short) 0, sequence);
        return batch;
    }
}
