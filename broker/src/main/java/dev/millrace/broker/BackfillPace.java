package dev.millrace.broker;

import dev.millrace.runtime.Loop;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * Keeps consumers that read from disk from slowing producers: while records are being written, such reads share a rate.
 * Consumers that have only just fallen out of the cache must be able to catch up, so each byte written lets several be
 * read on top of it.
 */
final class BackfillPace {
    private static final int FREE_BYTES_PER_BYTE_WRITTEN = 16;
    private static final long FREE_BYTES_MAX = 16 << 20;
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A lookup now and then waits for nothing. */
    private static final long BURST_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final Loop loop;
    private final LongSupplier bytesPerSecond;
    private long freeBytes;
    private long quietFromNanos;
    private long paidUntilNanos;

    BackfillPace(Loop loop, LongSupplier bytesPerSecond) {
        this.loop = loop;
        this.bytesPerSecond = bytesPerSecond;
        quietFromNanos = loop.nanos();
        paidUntilNanos = quietFromNanos;
    }

    void written(int bytes) {
        quietFromNanos = loop.nanos() + QUIET_NANOS;
        freeBytes = Math.min(FREE_BYTES_MAX, freeBytes + (long) bytes * FREE_BYTES_PER_BYTE_WRITTEN);
    }

    /** Runs the task when the answer to a read of this size may go, which may be at once. */
    void afterRead(int bytes, Runnable answer) {
        long waitMs = charge(bytes);
        if (waitMs > 0) {
            loop.schedule(waitMs, answer);
        } else {
            answer.run();
        }
    }

    private long charge(int bytes) {
        long nowNanos = loop.nanos();
        if (nowNanos - quietFromNanos >= 0) {
            return 0;
        }
        long freed = Math.min(bytes, freeBytes);
        freeBytes -= freed;
        long owedNanos = Math.max(-BURST_NANOS, paidUntilNanos - nowNanos)
                + TimeUnit.SECONDS.toNanos(bytes - freed) / bytesPerSecond.getAsLong();
        paidUntilNanos = nowNanos + owedNanos;
        return TimeUnit.NANOSECONDS.toMillis(owedNanos);
    }
}
