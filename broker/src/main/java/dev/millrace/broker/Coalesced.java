package dev.millrace.broker;

import dev.millrace.runtime.Loop;

/** A task that runs once at the end of a turn of the loop, however often that turn asked for it. */
final class Coalesced {
    private final Loop loop;
    private final Runnable run;
    private boolean requested;

    Coalesced(Loop loop, Runnable task) {
        this.loop = loop;
        this.run = () -> {
            requested = false;
            task.run();
        };
    }

    void request() {
        if (!requested) {
            requested = true;
            loop.execute(run);
        }
    }
}
