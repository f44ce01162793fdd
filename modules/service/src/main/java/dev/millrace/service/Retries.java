package dev.millrace.service;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Holds requests that were early, until something has moved here, or a moment has passed: it may move elsewhere. */
final class Retries {
    static final long PAUSE_MS = 20;

    private final Loop loop;
    private final Set<Runnable> held = new LinkedHashSet<>();
    private @Nullable Timer timer;

    Retries(Loop loop) {
        this.loop = loop;
    }

    /** Runs the task once, later, however often it is held until then. */
    void hold(Runnable retry) {
        held.add(retry);
        if (timer == null) {
            timer = loop.schedule(PAUSE_MS, this::wake);
        }
    }

    /** Not at once, so that the local broker hears of the same change first. */
    void wakeSoon() {
        if (!held.isEmpty()) {
            loop.execute(this::wake);
        }
    }

    private void wake() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
        List<Runnable> due = List.copyOf(held);
        held.clear();
        due.forEach(Runnable::run);
    }
}
