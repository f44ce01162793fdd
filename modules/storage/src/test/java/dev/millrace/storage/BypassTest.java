package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static dev.millrace.storage.SimulatedStore.TINY;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Codec;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BypassTest {
    private static final int LARGE = 20_000;
    private static final int SMALL = 100;
    private static final int MIB = 1 << 20;

    private final SimulatedStore node = SimulatedStore.opened(TINY.withBypassBytes(LARGE / 2));
    private final Bypass bypass = new Bypass(16 * MIB, 0);
    private long nowNanos;

    @Test
    void aBatchThatSkipsTheJournalIsWrittenOnceAndSurvivesAPowerCut() throws IOException {
        append(ORDERS, LARGE);
        node.sync();

        assertThat(journalledBytes()).isZero();
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).hasSize(1);
    }

    @Test
    void aLogThatIsKeptInTheJournalDoesNotWaitForAnothersCheckpoint() throws IOException {
        node.log(REFUNDS).keepInJournal();
        append(ORDERS, LARGE);
        append(REFUNDS, LARGE);
        node.await(done -> node.store.afterJournalSync(() -> done.accept(true)));

        assertThat(journalledBytes()).isBetween((double) LARGE, 1.5 * LARGE);
        node.cutPowerAndReopen();
        assertThat(node.contents(REFUNDS)).hasSize(1);
    }

    @Test
    void replaySkipsWhatFollowsABypassThatNeverCommitted() throws IOException {
        append(ORDERS, SMALL);
        append(ORDERS, LARGE);
        append(ORDERS, SMALL);
        node.machine.setDiskCapacity(0);
        node.await(done -> node.store.afterJournalSync(() -> done.accept(true)));

        node.machine.cutPower();
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        node.reopen();

        assertThat(node.contents(ORDERS)).hasSize(1);
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void damageToWhatReplaySkipsIsNoLoss() throws IOException {
        append(ORDERS, LARGE);
        append(ORDERS, SMALL);
        node.machine.setDiskCapacity(0);
        node.sim.runFor(100);

        node.machine.cutPower();
        node.machine.flipBit(DamageStory.JOURNAL, DamageStory.entryAt(0, 0) + SMALL, 0);
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        node.reopen();

        assertThat(node.contents(ORDERS)).isEmpty();
        assertThat(node.folder.lostLogs()).isEqualTo(LostLogs.NONE);
    }

    @Test
    void aBatchWaitsOutAFullDiskUnacknowledged() throws IOException {
        var synced = new AtomicBoolean();
        node.machine.setDiskCapacity(0);
        append(ORDERS, LARGE);
        node.store.afterSync(() -> synced.set(true));
        node.sim.runFor(5_000);
        assertThat(synced).isFalse();
        assertThat(node.store.hasRoom()).isFalse();

        node.machine.setDiskCapacity(Long.MAX_VALUE);
        node.sim.runUntil(synced::get, 1_000);
        node.cutPowerAndReopen();
        assertThat(node.contents(ORDERS)).hasSize(1);
    }

    @Test
    void aStuckCheckpointThatABatchWaitsForIsAStall() {
        node.machine.stallDisk(60_000);
        append(ORDERS, LARGE);
        node.sim.runFor(3_000);

        assertThat(node.store.health()).isEqualTo(DiskHealth.STALLED);
    }

    @Test
    void aQuietJournalIsNoReasonToEmptyTheCache() {
        for (int step = 0; step < 3; step++) {
            append(ORDERS, LARGE);
            node.sim.runFor(TINY.checkpointIntervalMs() * 9 / 10);
        }

        assertThat(node.log(ORDERS).isCached(0)).isTrue();
    }

    @Test
    void beginsWhenABusyJournalCarriesLargeFramesForFewLogs() {
        journalForASecond(900, 2 * MIB, 12);

        assertThat(bypass.takes(256 << 10)).isTrue();
        assertThat(bypass.takes(1 << 10)).isFalse();
    }

    @Test
    void doesNotBeginOnADiskThatKeepsUpNorForSmallFramesOrManyLogs() {
        journalForASecond(400, 2 * MIB, 12);
        assertThat(bypass.isCongested()).isFalse();
        journalForASecond(900, 200 << 10, 12);
        assertThat(bypass.isCongested()).isFalse();
        journalForASecond(900, 2 * MIB, 1_000);
        assertThat(bypass.isCongested()).isFalse();
    }

    @Test
    void lastsUntilTheLoadFalls() {
        journalForASecond(900, 2 * MIB, 12);
        checkpoint(5 * MIB, 12, 900);
        assertThat(bypass.isCongested()).isTrue();

        checkpoint(5 * MIB, 12, 100);
        assertThat(bypass.isCongested()).isFalse();
    }

    @Test
    void doesNotBeginForAFewLargeBatchesAmongSmallOnes() {
        IntStream.range(0, 20_000).forEach(batch -> bypass.onAppend(16 << 10));
        journalForASecond(900, 2 * MIB, 12);

        assertThat(bypass.isCongested()).isFalse();
    }

    @Test
    void outlastsADipButNotALoadThatTheJournalCarriesWithEase() {
        journalForASecond(900, 2 * MIB, 12);
        checkpointsForASecond(MIB);
        checkpointsForASecond(10 * MIB);
        checkpointsForASecond(MIB);
        assertThat(bypass.isCongested()).isTrue();

        checkpointsForASecond(MIB);
        assertThat(bypass.isCongested()).isFalse();
    }

    @Test
    void endsWhenTheWritesStop() {
        journalForASecond(900, 2 * MIB, 12);

        bypass.onRest(nowNanos + TimeUnit.SECONDS.toNanos(1));

        assertThat(bypass.isCongested()).isFalse();
    }

    /** Twenty, back to back, as any steady load keeps them. */
    private void checkpointsForASecond(int bytesEach) {
        long eachNanos = TimeUnit.MILLISECONDS.toNanos(50);
        for (int checkpoint = 0; checkpoint < 20; checkpoint++) {
            nowNanos += eachNanos;
            bypass.onCheckpoint(bytesEach, 12, eachNanos, nowNanos);
        }
    }

    private void journalForASecond(int busyMs, int frameBytes, int logs) {
        for (int frame = 0; frame < busyMs / 10; frame++) {
            bypass.onAppend(frameBytes);
            bypass.onJournalWrite(frameBytes, TimeUnit.MILLISECONDS.toNanos(10));
        }
        checkpoint(48 * MIB, logs, 300);
    }

    /** It ends a second after the last. */
    private void checkpoint(int bytes, int logs, int tookMs) {
        nowNanos += TimeUnit.SECONDS.toNanos(1);
        bypass.onCheckpoint(bytes, logs, TimeUnit.MILLISECONDS.toNanos(tookMs), nowNanos);
    }

    private void append(PartitionId id, int valueBytes) {
        TestBatches.append(node.log(id), 0, TestBatches.batch(1, valueBytes, Codec.NONE, 1));
    }

    private double journalledBytes() {
        return node.meters.counter("millrace.storage.written", "to", "journal").count();
    }
}
