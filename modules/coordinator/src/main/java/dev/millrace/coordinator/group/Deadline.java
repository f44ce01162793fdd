package dev.millrace.coordinator.group;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import org.jspecify.annotations.Nullable;

/** A time-out that is cheap to renew, and that starts afresh if this node was itself paused when it fell due. */
public final class Deadline {
    /** A timer this late means that the silence is this node's own, and that heartbeats may be waiting unread. */
    private static final long PAUSE_MS = 250;

    private final Loop loop;
    private final Runnable onExpiry;
    private @Nullable Timer timer;
    private long timerDueMs;
    private long timeoutMs;
    private long dueMs;

    public Deadline(Loop loop, Runnable onExpiry) {
        this.loop = loop;
        this.onExpiry = onExpiry;
    }

    /** Has it expire this long from now, whether it was running or not. */
    public void renew(long newTimeoutMs) {
        timeoutMs = newTimeoutMs;
        dueMs = loop.nowMs() + timeoutMs;
        if (timer == null || dueMs < timerDueMs) {
            schedule();
        }
    }

    public boolean isRunning() {
        return timer != null;
    }

    public void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private void schedule() {
        cancel();
        timerDueMs = dueMs;
        timer = loop.schedule(Math.max(0, dueMs - loop.nowMs()), this::check);
    }

    private void check() {
        timer = null;
        long nowMs = loop.nowMs();
        if (nowMs - timerDueMs > PAUSE_MS) {
            renew(timeoutMs);
        } else if (nowMs < dueMs) {
            schedule();
        } else {
            onExpiry.run();
        }
    }
}
