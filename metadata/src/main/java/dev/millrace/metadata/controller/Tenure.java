package dev.millrace.metadata.controller;

import dev.millrace.runtime.Loop;

/** Time, for one term of the active controller: nothing that was put off runs once the term is over. */
final class Tenure {
    private final Loop loop;
    private final long startMs;
    private boolean over;

    Tenure(Loop loop) {
        this.loop = loop;
        startMs = loop.nowMs();
    }

    /** The time since the term began. */
    long nowMs() {
        return loop.nowMs() - startMs;
    }

    void schedule(long delayMs, Runnable task) {
        loop.schedule(delayMs, unlessOver(task));
    }

    Runnable unlessOver(Runnable task) {
        return () -> {
            if (!over) {
                task.run();
            }
        };
    }

    void end() {
        over = true;
    }
}
