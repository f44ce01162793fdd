package dev.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.InjectedError;
import dev.millrace.storage.cleaner.Cleaner;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * One use of a store and its cleaner, beside a model. After a crash the store, all its logs together, must be as the
 * model was at some moment that is no earlier than the last one reported synced. Only a log that
 * recovery reports as lost may be further back. Where batches bypass the journal, each log has a moment of its own.
 */
final class ModelRun {
    private static final int LOGS = 3;

    /** Room for eight keys. */
    private static final CleanerSettings CLEANER = new CleanerSettings(true, 4 << 20, 3_072, 1);

    final SimulatedStore node;
    final ModelHistory history = new ModelHistory();
    private final Set<ModelEvent> seen;
    private final RandomGenerator random;
    private final List<ModelPartition> partitions;
    private final Set<PartitionId> doomed = new LinkedHashSet<>();
    private final boolean bypassing;
    private Cleaner cleaner;
    private boolean wasFull;
    private int outstanding;

    ModelRun(long seed, Set<ModelEvent> seen) {
        this.seen = seen;
        this.node = new SimulatedStore(seed, SimulatedStore.TINY);
        this.random = node.sim.random();
        this.bypassing = seed % 2 != 0;
        this.partitions = IntStream.range(0, LOGS)
                .mapToObj(index -> new ModelPartition(index, this))
                .toList();
        node.machine.allowStopOn(InjectedError.class);
        history.beginWith(Collections.nCopies(LOGS, ModelLog.EMPTY));
    }

    void run(List<ModelStep> steps) throws IOException {
        recover();
        for (ModelStep step : steps) {
            if (node.machine.run(() -> take(step, partitions.get(random.nextInt(LOGS)))) && random.nextInt(3) == 0) {
                letTimePass();
            }
            if (isOver()) {
                recover();
            }
        }
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        node.sim.tryRunUntil(() -> outstanding == 0 || isOver(), 2_000);
        assertThat(outstanding == 0 || isOver()).as("every callback runs").isTrue();
        node.machine.cutPower();
        recover();
        assertCleaningEnds(ModelLog::removalBound);
        assertCleaningEnds(ModelLog::end);
        assertNoStrayFiles();
        partitions.forEach(ModelPartition::truncate); // Only now are fillers common.
    }

    void note(ModelEvent event, boolean happened) {
        if (happened) {
            seen.add(event);
        }
    }

    /** The callback is to run what this returns. */
    Runnable expectCallback() {
        outstanding++;
        return () -> outstanding--;
    }

    /** Whether this run of the store can make nothing durable any more. */
    private boolean isOver() {
        return !node.machine.isUp() || node.store.health() == DiskHealth.OFFLINE;
    }

    private void take(ModelStep step, ModelPartition partition) {
        switch (step) {
            case APPEND -> partition.append();
            case APPEND_FILLER -> partition.appendFiller();
            case TRUNCATE -> partition.truncate();
            case DELETE -> {
                doomed.add(partition.id);
                partition.delete();
            }
            case DELETE_BEFORE -> partition.deleteBefore();
            case RETAIN -> partition.retain();
            case RESTART -> partition.restart();
            case COMMIT -> partition.commit();
            case BOUND -> partition.bound();
            case SET_POLICY -> partition.changePolicy();
            case AWAIT_SYNC -> awaitSync();
            case READ -> new ModelReader(this, partition, random).read();
            case FIND_BY_TIME -> new ModelReader(this, partition, random).findByTime();
            case ARM_CRASH -> armCrash(random.nextBoolean() ? 30 : 150);
        }
    }

    private void letTimePass() {
        switch (random.nextInt(60)) {
            case 0 -> node.machine.kill();
            case 1 -> node.machine.cutPower();
            case 2 -> close();
            case 3, 4 -> node.sim.runFor(random.nextInt(2_500));
            case 5 -> fillOrFreeDisk();
            case 6, 7, 8, 9, 10, 11 -> node.sim.runFor(random.nextInt(30));
            default -> {
                int[] events = {random.nextInt(12)};
                node.sim.tryRunUntil(() -> events[0]-- == 0, 2);
            }
        }
    }

    private void awaitSync() {
        int moment = history.now();
        Runnable onAnswered = expectCallback();
        node.store.afterSync(() -> {
            history.markSynced(moment);
            onAnswered.run();
        });
    }

    private void close() {
        int moment = history.now();
        cleaner.close(() -> node.store.close(true, () -> {
            if (!wasFull && !isOver()) {
                history.markSynced(moment);
            }
            node.machine.cutPower();
        }));
        node.sim.runUntil(() -> !node.machine.isUp(), 2_000);
    }

    private void armCrash(int withinOperations) {
        int operation = 1 + random.nextInt(withinOperations);
        int kind = random.nextInt(7);
        if (kind == 0) {
            node.machine.failNextSync();
        } else if (kind < 3) {
            node.machine.killAtFileOperation(operation);
        } else {
            node.machine.cutPowerAtFileOperation(operation);
        }
    }

    /** The cleaner starts last, so that the logs stand still while they are compared. */
    private void recover() throws IOException {
        if (node.store != null) {
            note(ModelEvent.FAILED_SYNC, node.store.health() == DiskHealth.OFFLINE);
            note(ModelEvent.KEY_MAP_OVERFLOW, counted("cleaner.overflows"));
            note(ModelEvent.CRASH_AFTER_COMPACTION, counted("cleaner.swaps"));
        }
        boolean isJournalDamaged = new ModelDamage(node.machine, random).maybeFlip();
        open();
        LostLogs lost = node.folder.lostLogs();
        assertThat(isJournalDamaged || lost.equals(LostLogs.NONE))
                .as("no loss without cause")
                .isTrue();
        note(ModelEvent.SOME_LOGS_LOST, !lost.ids().isEmpty());
        note(ModelEvent.ALL_LOGS_LOST, lost.all());
        note(ModelEvent.FILE_HEALED, counted("storage.recovery.healed"));
        note(ModelEvent.CLEAN_STOP, node.store.wasStoppedCleanly());
        node.folder.forgetLostLogs();

        history.beginWith(recoveredLogs(lost));
        outstanding = 0;
        wasFull = false;
        doomed.clear();
        partitions.forEach(ModelPartition::assertAnswersLikeTheModel);
        partitions.forEach(ModelPartition::applyPolicy);
        cleaner = new Cleaner(node.machine.loop(), node.disk, node.store.cleanable(), CLEANER, node.meters);
    }

    private void open() {
        do {
            node.machine.restart();
            // A larger journal is something that a full disk has no room for.
            int journalBytes = wasFull ? node.settings.journalBytes() : 64 << 10 << random.nextInt(3);
            node.settings = new StoreSettings(journalBytes, 32 << 10 << random.nextInt(3), 16 << 10, 1_000, 0);
            if (bypassing) {
                node.settings = node.settings.withBypassBytes(200 << random.nextInt(6));
            }
            if (random.nextInt(3) == 0) {
                armCrash(50);
            }
            note(ModelEvent.CRASH_IN_RECOVERY, !node.machine.run(node::open));
        } while (!node.machine.isUp());
        node.machine.spareFileOperations();
        node.machine.spareNextSync();
        note(ModelEvent.START_ON_A_FULL_DISK, node.store.health() == DiskHealth.FULL);
        if (wasFull) {
            freeDiskAndSettle();
        }
    }

    /** Without room, a log's deletion may be durable before earlier changes, or not at all. A broker repeats it. */
    private void freeDiskAndSettle() {
        node.machine.setDiskCapacity(Long.MAX_VALUE);
        doomed.forEach(node.store::delete);
        node.sim.runFor(2_000);
        assertThat(node.store.health()).isEqualTo(DiskHealth.HEALTHY);
    }

    private void fillOrFreeDisk() {
        boolean fill = random.nextBoolean();
        wasFull |= fill;
        node.machine.setDiskCapacity(
                fill ? node.machine.diskUsedBytes() + random.nextInt(-300_000, 30_000) : Long.MAX_VALUE);
    }

    /** The model of what the store holds. A lost log may be at any moment; the others are all at one. */
    private List<ModelLog> recoveredLogs(LostLogs lost) {
        var recovered = new ArrayList<ModelLog>();
        var moments = new TreeSet<Integer>();
        IntStream.rangeClosed(history.synced(), history.now()).forEach(moments::add);
        for (ModelPartition partition : partitions) {
            if (wasFull && doomed.contains(partition.id)) {
                recovered.add(ModelLog.EMPTY);
                continue;
            }
            boolean isLost = lost.all() || lost.ids().contains(partition.id);
            if (wasFull && isLost) {
                startPastRemovedFiles(partition);
            }
            List<ByteString> contents = node.contents(partition.id);
            NavigableMap<Integer, ModelLog> matching =
                    history.momentsLike(partition, contents, isLost || bypassing || wasFull);
            if (!isLost) {
                assertThat(matching.lastKey())
                        .as("the moment of " + partition.id)
                        .isGreaterThanOrEqualTo(history.synced());
                if (!bypassing) {
                    moments.retainAll(matching.keySet());
                }
            }
            recovered.add(matching.lastEntry().getValue());
            new ModelReader(this, partition, random).findByTimeAmong(recordsOf(partition, contents));
        }
        assertThat(moments).as("the moment that was recovered").isNotEmpty();
        note(ModelEvent.UNSYNCED_CHANGES_LOST, moments.last() < history.now());
        return recovered;
    }

    /** Without room, files go once the journal has the new start, which damage may undo. A broker moves it again. */
    private void startPastRemovedFiles(ModelPartition partition) {
        List<Path> files = node.machine.files();
        OptionalLong end = partition.segments().stream()
                .filter(segment -> !files.contains(segment.file()))
                .mapToLong(Segment::endOffset)
                .max();
        if (end.isPresent()) {
            partition.log().deleteBefore(end.getAsLong());
            node.awaitCheckpoint();
        }
    }

    /** Left in peace, the cleaner takes no more than it may; and under a bound at the end, no less. */
    private void assertCleaningEnds(ToLongFunction<ModelLog> removalBound) {
        partitions.forEach(partition -> partition.inviteCleaning(removalBound.applyAsLong(partition.model())));
        node.sim.runFor(10_000);
        for (ModelPartition partition : partitions.subList(1, LOGS)) {
            Set<Long> removable = partition.model().removable();
            List<ModelRecord> held = recordsOf(partition, node.contents(partition.id));
            List<ModelRecord> records = partition.model().records();
            assertThat(held)
                    .containsAll(records.stream()
                            .filter(each -> !removable.contains(each.offset()))
                            .toList());
            if (partition.log().removalBound() == partition.log().end()) {
                removable.removeAll(partition.model().excused());
                assertThat(held).noneMatch(each -> removable.contains(each.offset()));
            }
            note(
                    ModelEvent.TOMBSTONE_REMOVED,
                    records.stream().anyMatch(ModelRecord::isTombstone)
                            && held.stream().noneMatch(ModelRecord::isTombstone));
        }
    }

    private void assertNoStrayFiles() throws IOException {
        for (ModelPartition partition : partitions) {
            List<Segment> segments = partition.segments();
            assertThat(segments)
                    .allMatch(segment -> segment.endOffset() > partition.log().start());
            assertThat(node.machine.files())
                    .filteredOn(file -> file.startsWith(node.folderOf(partition.id)))
                    .allMatch(file -> segments.stream()
                            .anyMatch(each -> file.equals(each.file()) || file.equals(each.indexFile())));
            if (partition.model().end() == 0) {
                assertThat(node.disk.exists(node.folderOf(partition.id))).isFalse();
            }
        }
        assertThat(node.machine.files())
                .noneMatch(file -> file.startsWith(node.store.cleanable().scratchFolder()));
        assertThat(node.disk.list(SimulatedStore.HOME))
                .filteredOn(name -> name.matches("manifest-\\d+"))
                .hasSizeLessThan(2);
    }

    private boolean counted(String meter) {
        return node.meters.counter("millrace." + meter).count() > 0;
    }

    private static List<ModelRecord> recordsOf(ModelPartition partition, List<ByteString> contents) {
        return ModelRecord.in(TestBatches.batchesOf(contents)).stream()
                .filter(each -> each.offset() >= partition.log().start())
                .toList();
    }
}
