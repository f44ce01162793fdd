package dev.millrace.runtime;

import java.io.IOException;
import java.util.function.Consumer;

/** Runs blocking jobs off the loop, one at a time and in order. It is never interrupted. */
public interface Worker {
    /** Work that may block. It shares no mutable state with the loop while it runs. */
    interface Job<T> {
        T run() throws IOException;
    }

    /** One of the callbacks runs on the loop, in the order of submission. An unchecked exception stops the node. */
    <T> void submit(Job<T> job, Consumer<T> onDone, Consumer<IOException> onFailure);
}
