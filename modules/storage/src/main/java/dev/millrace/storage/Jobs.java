package dev.millrace.storage;

import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.function.Consumer;

/** Blocking work that has no result. */
final class Jobs {
    interface Action {
        void run() throws IOException;
    }

    private Jobs() {}

    /** For work whose failure changes nothing. */
    static void attempt(Worker worker, Action action, Runnable onEnded) {
        run(worker, action, onEnded, failure -> onEnded.run());
    }

    static void run(Worker worker, Action action, Runnable onDone, Consumer<IOException> onFailure) {
        worker.submit(
                () -> {
                    action.run();
                    return action;
                },
                done -> onDone.run(),
                onFailure);
    }
}
