package dev.millrace.chaos.real.cluster;

import java.util.ArrayDeque;
import java.util.Deque;

/** Undoes what was made, last first. One step's failure does not keep the others from running. */
public final class Teardown implements AutoCloseable {
    private final Deque<AutoCloseable> steps = new ArrayDeque<>();

    public <T extends AutoCloseable> T add(T made) {
        steps.push(made);
        return made;
    }

    public void later(Runnable step) {
        steps.push(step::run);
    }

    @Override
    public void close() {
        IllegalStateException failure = null;
        while (!steps.isEmpty()) {
            try {
                steps.pop().close();
            } catch (Exception e) {
                if (failure == null) {
                    failure = new IllegalStateException("could not clean up: " + e.getMessage(), e);
                } else {
                    failure.addSuppressed(e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
