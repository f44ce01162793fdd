package dev.millrace.storage;

import dev.millrace.runtime.Loop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.BooleanSupplier;

/** What a store does once at the end of the loop's turn: it writes what has gathered, and runs the tasks that wait. */
final class Turns {
    private final Loop loop;
    private final Changes changes;
    private final Runnable write;
    private final BooleanSupplier hasRoom;
    private final SyncWaiters syncWaiters;
    private final SyncWaiters journalWaiters;
    private final Deque<Runnable> roomWaiters = new ArrayDeque<>();
    private boolean endScheduled;

    Turns(Loop loop, Journal journal, Changes changes, Runnable write, BooleanSupplier hasRoom) {
        this.loop = loop;
        this.changes = changes;
        this.write = write;
        this.hasRoom = hasRoom;
        this.syncWaiters = new SyncWaiters(journal, changes);
        this.journalWaiters = new SyncWaiters(journal, changes);
    }

    /** See {@link LogStore#afterSync}. */
    void afterSync(Runnable task) {
        if (syncWaiters.add(changes.lastWithBypass(), task)) {
            scheduleEnd();
        }
    }

    /** See {@link LogStore#afterJournalSync}. */
    void afterJournalSync(Runnable task) {
        if (journalWaiters.add(0, task)) {
            scheduleEnd();
        }
    }

    /** See {@link LogStore#whenRoom}. */
    void whenRoom(Runnable task) {
        roomWaiters.add(task);
        if (hasRoom.getAsBoolean()) {
            scheduleEnd();
        }
    }

    void forgetSyncWaiters() {
        syncWaiters.clear();
        journalWaiters.clear();
    }

    void forgetRoomWaiters() {
        roomWaiters.clear();
    }

    void scheduleEnd() {
        if (!endScheduled) {
            endScheduled = true;
            loop.execute(this::onEnd);
        }
    }

    /** Tasks that these tasks register wait for a later turn. */
    void runWaiters() {
        journalWaiters.runDurable();
        syncWaiters.runDurable();
        for (int left = roomWaiters.size(); left > 0 && !roomWaiters.isEmpty() && hasRoom.getAsBoolean(); left--) {
            roomWaiters.removeFirst().run();
        }
    }

    private void onEnd() {
        endScheduled = false;
        write.run();
        runWaiters();
    }
}
