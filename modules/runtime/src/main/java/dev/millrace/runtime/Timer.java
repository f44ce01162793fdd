package dev.millrace.runtime;

/** A task that is waiting for its time. */
public interface Timer {
    /** On the loop. The task will not run after this; harmless if it has run. */
    void cancel();
}
