package dev.millrace.storage;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The logs of one data folder. An append is copied once, into memory that is both the journal's write buffer and the
 * tail cache; a checkpoint later moves it from there into a segment. A failed write or sync takes the folder offline.
 */
public final class JournaledStore implements LogStore {
    /** How long a stop waits for the workers of a failed disk, which may never answer. */
    private static final long OFFLINE_CLOSE_MS = 1_000;

    private final Loop loop;
    private final String rootPath;
    private final SlabCache cache;
    private final Journal journal;
    private final Bypass bypass;
    private final Changes changes = new Changes();
    private final FreeSpace space;
    private final CleaningWatchers cleaning = new CleaningWatchers();
    private final CleanableStore cleanable;
    private final StoreMeters meters;
    private final LogTable logs;
    private final Checkpointer checkpointer;
    private final FolderHealth health;
    private final StoredDamage damage;
    private final boolean wasStoppedCleanly;
    private final Turns turns;
    private final List<Timer> timers = new ArrayList<>();
    private @Nullable Runnable onClosed;
    private boolean closing;
    private long levelAtLastInterval;

    private JournaledStore(
            Loop loop,
            Disk disk,
            DataFolder folder,
            Sizes sizes,
            Manifest manifest,
            JournalFile journalFile,
            CheckpointFiles files,
            MeterRegistry registry) {
        this.loop = loop;
        rootPath = String.valueOf(folder.path().toAbsolutePath().normalize().getParent());
        Worker reading = loop.newWorker("read");
        cache = new SlabCache(loop, reading, sizes);
        bypass = new Bypass(sizes.settings().bypassBytes(), loop.nanos());
        meters = new StoreMeters(registry, cache, bypass);
        // An odd step is never 0, so this run's frames cannot be taken for the last one's.
        long generation =
                manifest.head().getJournal().getGeneration() + (loop.random().nextLong() | 1);
        journal = new Journal(loop, journalFile, generation, sizes.journalBytes(), cache, new JournalEvents());
        turns = new Turns(loop, journal, changes, this::writeGathered, this::hasRoom);
        space = new FreeSpace(sizes, journal, changes);
        var reads = new ColdReads(loop, reading, disk, sizes);
        var parts = new StoreParts(
                loop,
                disk,
                folder,
                sizes,
                journal,
                bypass,
                cache,
                changes,
                space,
                cleaning,
                reads,
                loop.newWorker("checkpoint"),
                files,
                this::goOffline);
        logs = new LogTable(parts);
        cleanable = new StoreCleaning(parts, logs);
        checkpointer = new Checkpointer(manifest.head().getNumber(), parts, logs, meters);
        List<Watchdog> watchdogs = List.of(
                new Watchdog(journal::isWriting, journal::finishedWrites),
                new Watchdog(reads::isReading, reads::progress),
                new Watchdog(() -> checkpointer.isRunning() && (!hasRoom() || awaitsBypass()), files::progress));
        health = new FolderHealth(folder.path(), sizes, space, watchdogs);
        StoreMeters.showHealth(registry, health, space);
        damage = new StoredDamage(parts, logs, disk, registry);
        wasStoppedCleanly = manifest.head().getStoppedCleanly();
    }

    /**
     * Recovers the folder's logs, blocking the loop meanwhile. All that they hold when this returns is durable.
     *
     * @throws IOException if the disk fails, the journal has no room, or a file is of another release
     */
    public static JournaledStore open(
            Loop loop, Disk disk, DataFolder folder, StoreSettings settings, MeterRegistry registry)
            throws IOException {
        var sizes = new Sizes(settings);
        var checkpointDisk = new CheckpointDisk(disk, folder.path(), sizes);
        var recovery = new Recovery(checkpointDisk, folder, sizes, registry);
        Manifest manifest = recovery.openManifest();
        var files = new CheckpointFiles(checkpointDisk, folder, manifest, sizes);
        var journalFile = new JournalFile(disk, folder.journalFile());
        try {
            var store = new JournaledStore(loop, disk, folder, sizes, manifest, journalFile, files, registry);
            recovery.restoreInto(store.logs);
            ByteBuffer buffer = Disk.allocate(sizes.transferBytes());
            journalFile.growTo(sizes.journalBytes(), buffer);
            disk.syncFolder(folder.path());
            if (store.checkpointer.checkpointNow()) {
                journalFile.shrinkTo(sizes.journalBytes());
            } else {
                journalFile.rewrite(buffer);
                store.journal.onReplayKept();
            }
            store.start(settings.checkpointIntervalMs());
            return store;
        } catch (IOException e) {
            try (journalFile;
                    files) {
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
        turns.scheduleEnd();
    }

    @Override
    public void afterSync(Runnable task) {
        if (!isOffline()) {
            turns.afterSync(task);
        }
    }

    @Override
    public void afterJournalSync(Runnable task) {
        if (!isOffline()) {
            turns.afterJournalSync(task);
        }
    }

    @Override
    public void watchCleaning(Consumer<PartitionId> listener) {
        cleaning.watchCleaned(listener);
    }

    @Override
    public boolean hasRoom() {
        return !cache.isFull() && !journal.isFull() && !(awaitsBypass() && space.isBlocked());
    }

    @Override
    public void whenRoom(Runnable task) {
        turns.whenRoom(task);
    }

    @Override
    public DiskHealth health() {
        return health.current();
    }

    @Override
    public @Nullable Failure whyNoAppend(int bytes) {
        return health.whyNoAppend(bytes);
    }

    /** Null unless the folder is offline. From any thread. */
    public @Nullable Failure whyOffline() {
        return health.whyOffline();
    }

    /** For a write or a sync in the folder that has failed. Nothing becomes durable from now on. */
    public void goOffline(IOException cause) {
        if (isOffline()) {
            return;
        }
        health.fail(cause);
        stopTimers();
        damage.close();
        turns.forgetSyncWaiters();
        if (closing) {
            abandonFiles();
        } else {
            checkpointer.halt();
        }
    }

    /** The store as its cleaner sees it. */
    public CleanableStore cleanable() {
        return cleanable;
    }

    public Volume volume() {
        return new Volume(rootPath, health(), space.totalBytes(), space.usableBytes());
    }

    /** What is known to be damaged in stored segments, and the means to mend it. */
    public StoredDamage damage() {
        return damage;
    }

    @Override
    public void close(boolean clean, Runnable whenClosed) {
        if (closing) {
            throw new BrokenInvariant("the store was closed twice");
        }
        closing = true;
        onClosed = whenClosed;
        stopTimers();
        turns.forgetRoomWaiters();
        damage.close();
        logs.all().forEach(PartitionLog::close);
        if (isOffline()) {
            abandonFiles();
        } else {
            checkpointer.close(clean, () -> journal.close(this::finishClosing));
        }
    }

    private void abandonFiles() {
        checkpointer.abandon(() -> journal.close(this::finishClosing));
        loop.schedule(OFFLINE_CLOSE_MS, this::finishClosing);
    }

    private void finishClosing() {
        Runnable whenClosed = onClosed;
        onClosed = null;
        if (whenClosed != null) {
            cache.close();
            whenClosed.run();
        }
    }

    private void start(long intervalMs) {
        health.checkRoom();
        timers.add(loop.repeat(intervalMs, this::onInterval));
        timers.add(loop.repeat(FolderHealth.LOOK_PERIOD_MS, () -> {
            health.look();
            checkpointer.onLook();
            if (!checkpointer.isRunning()) {
                bypass.onRest(loop.nanos());
            }
        }));
        damage.start();
    }

    private void stopTimers() {
        timers.forEach(Timer::cancel);
        timers.clear();
        journal.stopSealing();
        cleaning.stop();
    }

    /** Not while the store is being recovered, which may yet fail, nor once it is closing or offline. */
    private boolean isRunning() {
        return !timers.isEmpty();
    }

    private boolean isOffline() {
        return health.whyOffline() != null;
    }

    private void onInterval() {
        if (cache.level() == levelAtLastInterval) {
            cache.shrink();
        }
        levelAtLastInterval = cache.level();
        checkpointer.onInterval();
    }

    private boolean awaitsBypass() {
        return changes.lastWithBypass() > changes.lastCommitted();
    }

    private void writeGathered() {
        if (isRunning()) {
            journal.flush();
            checkpointer.startIfDue();
        }
    }

    private final class JournalEvents implements Journal.Listener {
        @Override
        public void onChanged() {
            turns.scheduleEnd();
        }

        @Override
        public void onWritten(int bytes, long nanos) {
            meters.recordSync(bytes, nanos);
            bypass.onJournalWrite(bytes, nanos);
        }

        @Override
        public void onDurable() {
            turns.runWaiters();
        }

        @Override
        public void onFailed(IOException cause) {
            goOffline(cause);
        }
    }
}
