package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.DiskHealth;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.runtime.sim.InjectedError;
import dev.millrace.storage.StoredDamage.Mending;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two replicas of 90 records, one a batch. Each has a key of its own, but for the value at 20 and its tombstone at 70. */
@Tag("A23")
class ReplacementTest {
    private static final int VALUE = 20;
    private static final int TOMBSTONE = 70;
    private static final int END = 90;
    private static final int SEGMENT_BYTES = 32 << 10;
    private static final int PIECE_BYTES = 5_000;
    private static final int IN_LENGTH = 10;
    private static final int IN_HEADER = 30;

    private final List<Batch> written =
            IntStream.range(0, END).mapToObj(ReplacementTest::batchAt).toList();
    private StoredReplica replica;
    private StoredReplica peer;

    @BeforeEach
    void fillBoth() throws IOException {
        replica = new StoredReplica(SEGMENT_BYTES, written);
        peer = new StoredReplica(SEGMENT_BYTES + 7_000, written);
    }

    @Test
    void aLessCleanedCopyIsCleanedAgainBeforeItsTombstoneCanGo() throws IOException {
        replica.compact(0);
        replica.flip(VALUE, IN_HEADER);

        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.repaired("replacement")).isEqualTo(1);
        replica.assertNoStrayFiles();
        replica.node.machine.cutPower();
        replica.reopen();
        assertThat(replica.records()).isEqualTo(allBut());
        assertThat(replica.log().cleanedEnd()).isEqualTo(VALUE);

        replica.compact(END);
        assertThat(replica.records()).isEqualTo(allBut(VALUE, TOMBSTONE));
    }

    @Test
    @Tag("A29")
    void aValueWhoseTombstoneHasGoneIsNotTakenBack() throws IOException {
        replica.compact(END);
        replica.flip(VALUE, IN_HEADER);
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.OUT_OF_STEP);

        peer.compact(0);
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.records()).isEqualTo(allBut(VALUE, TOMBSTONE));
    }

    @Test
    @Tag("A29")
    void aTombstoneThatIsStillNeededIsNotGivenUp() throws IOException {
        peer.compact(END);
        replica.flip(TOMBSTONE, IN_HEADER);

        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.OUT_OF_STEP);
    }

    @Test
    @Tag("A29")
    void aRemovalBoundThatPassesWhatWasFetchedEndsTheReplacement() throws IOException {
        replica.compact(0);
        replica.flip(VALUE, IN_HEADER);
        Damage damage = mendUntilPast(VALUE);

        replica.log().setRemovalBound(END);
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.OUT_OF_STEP);
        assertThat(damage.wanted().offset()).isEqualTo(VALUE);
    }

    @Test
    @Tag("A29")
    void aCopyThatLacksATombstoneRaisesTheRemovalBoundOverIt() throws IOException {
        replica.compact(0);
        peer.compact(END);
        replica.flip(TOMBSTONE, IN_HEADER);

        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.records()).isEqualTo(allBut(VALUE, TOMBSTONE));
        assertThat(replica.log().removalBound()).isGreaterThan(TOMBSTONE);
    }

    @Test
    void aFollowerGivesUpARecordOnlyOnceItHasWhatSupersededIt() throws IOException {
        replica = new StoredReplica(SEGMENT_BYTES, written.subList(0, 50));
        peer.compact(0);
        replica.flip(VALUE, IN_HEADER);
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.OUT_OF_STEP);

        replica.append(written.subList(50, END));
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.records()).isEqualTo(allBut(VALUE));
    }

    @Test
    void aBatchThatNeitherCleanerHasTouchedIsPatchedInPlace() throws IOException {
        peer.compact(0);
        replica.flip(VALUE - 1, IN_HEADER);

        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.repaired("segment")).isEqualTo(1);
        assertThat(replica.records()).isEqualTo(allBut());
    }

    @Test
    void aPowerCutAtAnyFileOperationLeavesTheOldFileOrTheNewWithItsCleanedEnd() throws IOException {
        int operation = 0;
        for (boolean crashed = true; crashed; ) {
            replica = new StoredReplica(SEGMENT_BYTES, written);
            replica.compact(0);
            replica.flip(VALUE, IN_HEADER);
            Damage damage = mendUntilPast(VALUE);
            replica.node.machine.cutPowerAtFileOperation(++operation);
            var rest = (Copy.Good) peer.copy(new CopyRange(damage.wanted().offset(), 0, 1 << 20));
            replica.node.store.damage().mend(damage, rest, false, mending -> {});
            replica.node.sim.runFor(1_000);
            crashed = !replica.node.machine.isUp();
            replica.node.machine.spareFileOperations();

            replica.reopen();
            assertThat(replica.log().cleanedEnd())
                    .isEqualTo(replica.findDamage().isEmpty() ? VALUE : END);
            assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
            assertThat(replica.records()).isEqualTo(allBut());
            replica.assertNoStrayFiles();
        }
        assertThat(operation).isGreaterThan(8);
    }

    @Test
    void aReplacementThatACutOrTheStartOvertakesLeavesNoFile() throws IOException {
        replica.compact(0);
        replica.flip(VALUE, IN_HEADER);
        Damage damage = mendUntilPast(VALUE);
        replica.log().truncate(VALUE + 3);
        assertThat(damage.wanted().offset()).isEqualTo(VALUE);
        replica.append(written.subList(VALUE + 3, END));

        mendUntilPast(5);
        replica.log().deleteBefore(50);
        assertThat(damage.isOver()).isTrue();
        replica.assertNoStrayFiles();
    }

    @Test
    void aFullDiskPostponesAReplacementAndAFailedSyncTakesTheFolderOffline() throws IOException {
        replica.compact(0);
        replica.flip(VALUE, IN_HEADER);
        Damage damage = mendUntilPast(5);
        replica.node.machine.setDiskCapacity(replica.node.machine.diskUsedBytes());
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.POSTPONED);

        replica.node.machine.setDiskCapacity(1L << 40);
        replica.assertNoStrayFiles();
        mendUntilPast(VALUE);
        replica.node.machine.allowStopOn(InjectedError.class);
        replica.node.machine.failNextSync();
        assertThat(replica.mendOnce(damage, peer, 1 << 20)).isEqualTo(Mending.POSTPONED);
        assertThat(replica.node.store.health()).isEqualTo(DiskHealth.OFFLINE);
    }

    @Test
    @Tag("A28")
    void aStoppedLogResumesWhenItsStartPassesTheDamage() throws IOException {
        replica.flip(3, IN_LENGTH);
        Damage damage = replica.findDamage().get(0);
        replica.node.store.damage().stop(damage, "orders");
        replica.log().deleteBefore(2);
        replica.node.sim.runFor(100);
        assertThat(replica.log().whyStopped()).isNotNull();

        replica.log().deleteBefore(damage.resumeOffset);
        replica.node.sim.runFor(100);
        assertThat(replica.segments().get(0).baseOffset()).isZero();
        assertThat(replica.log().whyStopped()).isNull();
        assertThat(replica.findDamage()).isEmpty();
    }

    @Test
    @Tag("A28")
    void damageBelowTheStartThatHidesLaterBatchesNeedsNoCopyOfWhatWasDeleted() throws IOException {
        replica.flip(1, IN_LENGTH);
        replica.log().deleteBefore(2);
        peer.log().deleteBefore(2);

        assertThat(peer.copy(new CopyRange(1, 0, 1))).isEqualTo(Copy.None.UNKNOWN);
        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.records()).isEqualTo(allBut(0, 1));
    }

    @Test
    void aMissingFirstFileIsFetchedFromTheStartOn() throws IOException {
        replica.log().deleteBefore(10);
        peer.log().deleteBefore(10);
        replica.node.disk.delete(replica.segmentAt(10).file());
        replica.restart();

        assertThat(replica.repairFrom(peer, PIECE_BYTES)).isEqualTo(Mending.PROGRESS);
        assertThat(replica.records()).isEqualTo(allBut().subList(10, END));
    }

    @Test
    void theScrubSkipsWhatIsDeletedAndOutlivesFilesThatGoUnderIt() throws IOException {
        replica.flip(1, IN_LENGTH);
        replica.flip(28, IN_HEADER);
        replica.log().deleteBefore(15);
        replica.node.settings = new StoreSettings(256 << 10, 128 << 10, 128 << 10, 1_000, 20_000, 1_000);
        replica.restart();
        List<Damage> scrubbed = new ArrayList<>();
        replica.node.store.damage().watch(scrubbed::add);
        replica.node.sim.runFor(8_000);
        assertThat(scrubbed).singleElement().matches(damage -> damage.wanted().offset() == 28);

        for (long start = 30; start <= END; start += 10) {
            replica.log().deleteBefore(start);
            replica.node.sim.runFor(700);
        }
        assertThat(scrubbed).singleElement().matches(Damage::isOver);
        assertThat(replica.node.disk.exists(replica.node.folderOf(ORDERS))).isFalse();
    }

    /** Leaves a replacement half written. */
    private Damage mendUntilPast(long offset) {
        Damage damage = replica.findDamage().get(0);
        do {
            assertThat(replica.mendOnce(damage, peer, 1)).isEqualTo(Mending.PROGRESS);
        } while (damage.wanted().offset() <= offset);
        return damage;
    }

    private List<ModelRecord> allBut(int... gone) {
        return ModelRecord.in(written).stream()
                .filter(each -> IntStream.of(gone).noneMatch(offset -> offset == each.offset()))
                .toList();
    }

    private static Batch batchAt(int offset) {
        byte[] key = ("k" + (offset == TOMBSTONE ? VALUE : offset)).getBytes(UTF_8);
        Batch batch = new BatchBuilder()
                .append(offset, key, offset == TOMBSTONE ? null : new byte[1_000])
                .build(Codec.NONE);
        batch.place(offset, 0);
        return batch;
    }
}
