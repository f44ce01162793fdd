package dev.millrace.storage;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;

/** Blocking work that has no result, and that the node cannot outlive the failure of. */
final class Jobs {
    interface Action {
        void run() throws IOException;
    }

    private Jobs() {}

    static void run(Loop loop, Worker worker, Action action, Runnable onDone) {
        worker.submit(
                () -> {
                    action.run();
                    return action;
                },
                done -> onDone.run(),
                loop::fail);
    }
}
