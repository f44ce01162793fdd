package dev.millrace.storage.cleaner;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** What compaction shows on {@code /metrics}. */
final class CleanerMeters {
    private final Counter done;
    private final Counter abandoned;
    private final Counter failed;
    private final Timer passTime;
    private final Counter swaps;
    private final Counter overflows;
    private final Counter superseded;
    private final Counter tombstones;
    private final Counter keyless;
    private final Counter readBytes;
    private final Counter writtenBytes;
    private final AtomicLong dirtyBytes = new AtomicLong();
    private final AtomicLong failingLogs = new AtomicLong();

    CleanerMeters(MeterRegistry registry, Supplier<Number> waitingLogs) {
        done = passes("done", registry);
        abandoned = passes("abandoned", registry);
        failed = passes("failed", registry);
        passTime = Timer.builder("millrace.cleaner.pass")
                .description("Time of each pass that was done, rests included")
                .register(registry);
        swaps = Counter.builder("millrace.cleaner.swaps")
                .description("Groups of segments that were replaced")
                .register(registry);
        overflows = Counter.builder("millrace.cleaner.overflows")
                .description("Passes whose keys needed scratch files")
                .register(registry);
        superseded = removed("superseded", registry);
        tombstones = removed("tombstone", registry);
        keyless = removed("keyless", registry);
        readBytes = moved("read", registry);
        writtenBytes = moved("written", registry);
        Gauge.builder("millrace.cleaner.dirty", dirtyBytes, AtomicLong::get)
                .description("Segments that could be compacted, and have not been")
                .baseUnit("bytes")
                .register(registry);
        Gauge.builder("millrace.cleaner.logs.waiting", waitingLogs)
                .description("Logs that are due, and whose pass has not begun")
                .register(registry);
        Gauge.builder("millrace.cleaner.logs.failing", failingLogs, AtomicLong::get)
                .description("Logs that are due, and whose last pass failed")
                .register(registry);
    }

    void recordPass(Outcome outcome, long tookMs) {
        if (outcome instanceof Outcome.Done) {
            done.increment();
            passTime.record(tookMs, TimeUnit.MILLISECONDS);
        } else {
            (outcome instanceof Outcome.Failed ? failed : abandoned).increment();
        }
    }

    void recordStep(Effort effort) {
        readBytes.increment((double) effort.readBytes());
        writtenBytes.increment((double) effort.writtenBytes());
    }

    void recordSwap(Gain gain) {
        swaps.increment();
        superseded.increment((double) gain.superseded());
        tombstones.increment((double) gain.tombstones());
        keyless.increment((double) gain.keyless());
    }

    void recordOverflow() {
        overflows.increment();
    }

    void addDirtyBytes(long change) {
        dirtyBytes.addAndGet(change);
    }

    void addFailingLogs(int change) {
        failingLogs.addAndGet(change);
    }

    private static Counter passes(String outcome, MeterRegistry registry) {
        return Counter.builder("millrace.cleaner.passes")
                .description("Passes over a log that have ended")
                .tag("outcome", outcome)
                .register(registry);
    }

    private static Counter removed(String kind, MeterRegistry registry) {
        return Counter.builder("millrace.cleaner.removed")
                .description("Records that compaction has removed")
                .tag("kind", kind)
                .register(registry);
    }

    private static Counter moved(String direction, MeterRegistry registry) {
        return Counter.builder("millrace.cleaner.io")
                .description("What the throttle counts: segments and scratch files")
                .tag("direction", direction)
                .baseUnit("bytes")
                .register(registry);
    }
}
