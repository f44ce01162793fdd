package dev.millrace.storage;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The logs of one data folder. An append is copied once, into memory that is both the journal's write buffer and the
 * tail cache; a checkpoint later moves it from there into a segment. A write or sync that fails stops the node.
 */
public final class JournaledStore implements LogStore {
    private record SyncWaiter(long sequence, Runnable task) {}

    private final Loop loop;
    private final SlabCache cache;
    private final Journal journal;
    private final LogTable logs;
    private final Checkpointer checkpointer;
    private final StoredDamage damage;
    private final boolean wasStoppedCleanly;
    private final Deque<SyncWaiter> syncWaiters = new ArrayDeque<>();
    private final Deque<Runnable> roomWaiters = new ArrayDeque<>();
    private @Nullable Timer interval;
    private long sequenceAtLastInterval;
    private boolean turnEndScheduled;

    private JournaledStore(
            Loop loop,
            Disk disk,
            DataFolder folder,
            Sizes sizes,
            Manifest manifest,
            JournalFile journalFile,
            SegmentWriter writer,
            MeterRegistry registry) {
        this.loop = loop;
        Worker reading = loop.newWorker("read");
        cache = new SlabCache(loop, reading, sizes);
        var meters = new StoreMeters(registry, cache);
        // An odd step is never 0, so this run's frames cannot be taken for the last one's.
        long generation =
                manifest.head().getJournal().getGeneration() + (loop.random().nextLong() | 1);
        journal = new Journal(loop, journalFile, generation, sizes.journalBytes(), cache, meters, new JournalEvents());
        var reads = new ColdReads(loop, reading, disk, sizes);
        var parts = new StoreParts(loop, folder, sizes, journal, cache, new Changes(), reads);
        logs = new LogTable(parts);
        checkpointer = new Checkpointer(manifest, writer, parts, meters);
        damage = new StoredDamage(parts, logs, disk, registry);
        wasStoppedCleanly = manifest.head().getStoppedCleanly();
    }

    /**
     * Recovers the folder's logs, blocking the loop meanwhile. All that they hold when this returns is durable.
     *
     * @throws IOException naming the file, if something that was synced is damaged or missing
     */
    public static JournaledStore open(
            Loop loop, Disk disk, DataFolder folder, StoreSettings settings, MeterRegistry registry)
            throws IOException {
        var sizes = new Sizes(settings);
        var recovery = new Recovery(disk, folder, sizes, registry);
        Manifest manifest = recovery.openManifest();
        var journalFile = new JournalFile(disk, folder.journalFile());
        var writer = new SegmentWriter(disk, folder.logsFolder(), sizes.transferBytes());
        try {
            var store = new JournaledStore(loop, disk, folder, sizes, manifest, journalFile, writer, registry);
            recovery.restoreInto(store.logs);
            journalFile.growTo(sizes.journalBytes(), Disk.allocate(sizes.transferBytes()));
            disk.syncFolder(folder.path());
            store.checkpointer.checkpointNow();
            journalFile.shrinkTo(sizes.journalBytes());
            store.start(settings.checkpointIntervalMs());
            return store;
        } catch (IOException e) {
            try (journalFile;
                    writer) {
                throw e;
            }
        }
    }

    /** Whether the last run ended with a clean {@link #close}. False for a new folder. */
    public boolean wasStoppedCleanly() {
        return wasStoppedCleanly;
    }

    @Override
    public Log log(PartitionId id) {
        return logs.get(id);
    }

    @Override
    public Set<PartitionId> ids() {
        return logs.ids();
    }

    @Override
    public void delete(PartitionId id) {
        logs.delete(id);
        scheduleTurnEnd();
    }

    @Override
    public void afterSync(Runnable task) {
        syncWaiters.add(new SyncWaiter(journal.lastSequence(), task));
        if (journal.lastSequence() == journal.durableSequence()) {
            scheduleTurnEnd();
        }
    }

    @Override
    public boolean hasRoom() {
        return !cache.isFull() && !journal.isFull();
    }

    @Override
    public void whenRoom(Runnable task) {
        roomWaiters.add(task);
        if (hasRoom()) {
            scheduleTurnEnd();
        }
    }

    @Override
    public DiskHealth health() {
        return DiskHealth.HEALTHY;
    }

    /** What is known to be damaged in stored segments, and the means to mend it. */
    public StoredDamage damage() {
        return damage;
    }

    @Override
    public void close(boolean clean, Runnable onClosed) {
        if (interval == null) {
            throw new BrokenInvariant("the store was closed twice");
        }
        interval.cancel();
        interval = null;
        roomWaiters.clear();
        damage.close();
        logs.all().forEach(PartitionLog::close);
        checkpointer.close(
                clean,
                () -> journal.close(() -> {
                    cache.close();
                    onClosed.run();
                }));
    }

    private void start(long intervalMs) {
        interval = loop.repeat(intervalMs, this::onInterval);
        damage.start();
    }

    /** Not while the store is being recovered, which may yet fail, nor once it is closing. */
    private boolean isRunning() {
        return interval != null;
    }

    private void onInterval() {
        if (journal.lastSequence() == sequenceAtLastInterval) {
            cache.shrink();
        }
        sequenceAtLastInterval = journal.lastSequence();
        checkpointer.onInterval();
    }

    private void scheduleTurnEnd() {
        if (!turnEndScheduled) {
            turnEndScheduled = true;
            loop.execute(this::onTurnEnd);
        }
    }

    private void onTurnEnd() {
        turnEndScheduled = false;
        if (isRunning()) {
            journal.flush();
            checkpointer.startIfDue();
        }
        runWaiters();
    }

    /** Tasks that these tasks register wait for a later turn. */
    private void runWaiters() {
        for (int left = syncWaiters.size(); left > 0; left--) {
            if (syncWaiters.getFirst().sequence() > journal.durableSequence()) {
                break;
            }
            syncWaiters.removeFirst().task().run();
        }
        for (int left = roomWaiters.size(); left > 0 && !roomWaiters.isEmpty() && hasRoom(); left--) {
            roomWaiters.removeFirst().run();
        }
    }

    private final class JournalEvents implements Journal.Listener {
        @Override
        public void onChanged() {
            scheduleTurnEnd();
        }

        @Override
        public void onDurable() {
            runWaiters();
        }
    }
}
