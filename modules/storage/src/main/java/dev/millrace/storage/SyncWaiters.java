package dev.millrace.storage;

import java.util.ArrayDeque;
import java.util.Deque;

/** Tasks that wait, in order, until the changes made before them are durable. */
final class SyncWaiters {
    private record Waiter(long sequence, long checkpoint, Runnable task) {}

    private final Journal journal;
    private final Changes changes;
    private final Deque<Waiter> waiters = new ArrayDeque<>();

    SyncWaiters(Journal journal, Changes changes) {
        this.journal = journal;
        this.changes = changes;
    }

    /** The task waits for the journal's latest change, and for this checkpoint. True if it could run already. */
    boolean add(long checkpoint, Runnable task) {
        var waiter = new Waiter(journal.lastSequence(), checkpoint, task);
        waiters.add(waiter);
        return isDurable(waiter);
    }

    /** Tasks that these tasks register wait for a later turn. */
    void runDurable() {
        for (int left = waiters.size(); left > 0 && !waiters.isEmpty() && isDurable(waiters.getFirst()); left--) {
            waiters.removeFirst().task().run();
        }
    }

    void clear() {
        waiters.clear();
    }

    private boolean isDurable(Waiter waiter) {
        return waiter.sequence() <= journal.durableSequence() && waiter.checkpoint() <= changes.lastCommitted();
    }
}
