package dev.millrace.runtime;

import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/** The one thread that owns a node's state. Nothing on it blocks. A task that throws stops the node. */
public interface Loop extends Executor, Clock {
    /**
     * From any thread; tasks run in order. Called on the loop, the task runs after the network events that are ready
     * now, which makes this the way to batch their effects.
     */
    @Override
    void execute(Runnable task);

    Timer schedule(long delayMs, Runnable task);

    /** Runs the task every period, counted from the end of its last run, until the timer is cancelled. */
    Timer repeat(long periodMs, Runnable task);

    /** A new lane for blocking work. It ends with the loop. */
    Worker newWorker(String name);

    /** The only randomness that protocol code may use. */
    RandomGenerator random();

    /** Stops the node at once, as a crash would. From any thread. */
    void fail(Throwable cause);

    /** A version 4 UUID from {@link #random}. */
    default UUID randomUuid() {
        return new UUID((random().nextLong() & ~0xF000L) | 0x4000L, (random().nextLong() >>> 2) | Long.MIN_VALUE);
    }
}
