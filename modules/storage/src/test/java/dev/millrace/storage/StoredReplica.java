package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Batch;
import dev.millrace.storage.StoredDamage.Mending;
import dev.millrace.storage.cleaner.Cleaner;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One replica of a log in a simulation of its own, with the test in its broker's place. */
final class StoredReplica {
    private static final StoreSettings SETTINGS = new StoreSettings(256 << 10, 128 << 10, 128 << 10, 1_000, 0);

    final SimulatedStore node = SimulatedStore.opened(SETTINGS);
    private final List<Damage> found = new ArrayList<>();
    private final LogPolicy policy;

    /** The batches are committed, and none is cached. */
    StoredReplica(long segmentBytes, List<Batch> batches) throws IOException {
        policy = LogPolicy.keepingAll(segmentBytes).withCompaction(new LogPolicy.Compaction(true, 0, 0, 100, 5));
        log().setPolicy(policy);
        append(batches);
        restart();
    }

    Log log() {
        return node.log(ORDERS);
    }

    void append(List<Batch> batches) {
        batches.forEach(log()::append);
        log().rememberHighWatermark(log().end());
    }

    void restart() throws IOException {
        node.close();
        reopen();
    }

    void reopen() throws IOException {
        node.reopen();
        found.clear();
        node.store.damage().watch(found::add);
        log().setPolicy(policy);
    }

    /** Lets a cleaner do all that it can. */
    void compact(long removalBound) {
        log().setRemovalBound(removalBound);
        var settings = new CleanerSettings(true, 64 << 20, 1 << 20, 1);
        var cleaner = new Cleaner(node.machine.loop(), node.disk, node.store.cleanable(), settings, node.meters);
        node.sim.runFor(5_000);
        node.await(done -> cleaner.close(() -> done.accept(true)));
    }

    List<Segment> segments() {
        return List.copyOf(((PartitionLog) log()).segments());
    }

    Segment segmentAt(long offset) {
        return ((PartitionLog) log()).committedAt(offset);
    }

    /** Flips a bit of the stored batch that holds the offset. */
    void flip(long offset, int positionInBatch) throws IOException {
        Segment segment = segmentAt(offset);
        Segment before = new SegmentReader(node.disk, 64 << 10)
                .partBefore(segment, ((PartitionLog) log()).leaderEpochs(), offset);
        node.flipBit(segment.file(), before.lengthBytes() + positionInBatch);
    }

    /** Reads up to the first damage, if there is any. */
    List<Damage> findDamage() {
        for (long offset = log().start(); offset < log().end(); ) {
            var read = node.read(ORDERS, offset, 50_000, new ArrayList<>());
            offset = read.isOk() ? read.value() : Long.MAX_VALUE;
        }
        found.removeIf(Damage::isOver);
        return List.copyOf(found);
    }

    Copy copy(CopyRange range) {
        return node.await(done -> node.store.damage().copy(ORDERS, range, done));
    }

    /** Offers what is wanted, in pieces of this size: its own copy if it has one, and else the peer's. */
    Mending mendOnce(Damage damage, StoredReplica peer, int pieceBytes) {
        var range = new CopyRange(damage.wanted().offset(), damage.wanted().leaderEpoch(), pieceBytes);
        for (StoredReplica source : List.of(this, peer)) {
            if (source.copy(range) instanceof Copy.Good good) {
                return node.await(done -> node.store.damage().mend(damage, good, source == this, done));
            }
        }
        return Mending.UNFIT;
    }

    /** Until it is whole, or gets no further. */
    Mending repairFrom(StoredReplica peer, int pieceBytes) {
        for (List<Damage> open = findDamage(); !open.isEmpty(); open = findDamage()) {
            for (Damage damage = open.get(0); !damage.isOver(); ) {
                Mending mending = mendOnce(damage, peer, pieceBytes);
                if (mending != Mending.PROGRESS) {
                    return mending;
                }
            }
        }
        return Mending.PROGRESS;
    }

    List<ModelRecord> records() {
        return ModelRecord.in(TestBatches.batchesOf(node.contents(ORDERS)));
    }

    double repaired(String in) {
        return node.meters.counter("millrace.storage.damage.repaired", "in", in).count();
    }

    void assertNoStrayFiles() throws IOException {
        node.sim.runFor(2_000);
        assertThat(node.filesOf(ORDERS, ".log"))
                .containsExactlyInAnyOrderElementsOf(
                        segments().stream().map(Segment::file).toList());
    }
}
