package dev.millrace.chaos.real.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A run's time, from zero. Every wait goes through here, so that cancelling ends it and no thread is interrupted. */
public final class RunClock {
    private static final long POLL_MS = 25;

    private final long startNanos = System.nanoTime();
    private final CountDownLatch cancelled = new CountDownLatch(1);

    public long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    }

    /** Throws {@link CancellationException} once the run is cancelled. */
    public void sleep(long ms) {
        if (Uninterruptibles.awaitUninterruptibly(cancelled, ms, TimeUnit.MILLISECONDS)) {
            throw new CancellationException("interrupted");
        }
    }

    /** Whether the condition came to hold in time. */
    public boolean await(Duration timeout, BooleanSupplier condition) {
        long endMs = nowMs() + timeout.toMillis();
        while (!condition.getAsBoolean()) {
            if (nowMs() > endMs) {
                return false;
            }
            sleep(POLL_MS);
        }
        return true;
    }

    public void checkNotCancelled() {
        sleep(0);
    }

    public void cancel() {
        cancelled.countDown();
    }

    public boolean isCancelled() {
        return cancelled.getCount() == 0;
    }
}
