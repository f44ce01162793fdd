package dev.millrace.bench;

import dev.millrace.client.Consumer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Times a steady producer: alone, then while one old log is read from start to end and another is compacted. */
final class DisturbanceTrial {
    private static final int PARTITIONS = 6;
    private static final int RECORD_BYTES = 1024;
    private static final int WARM_UP_MIB = 256;
    private static final long LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** In which the followers finish too, and the files that were replaced are freed. */
    private static final long AFTERMATH_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final Duration COMPACTION_PATIENCE = Duration.ofHours(1);

    private final TestStand stand;
    private final Archive archive;
    private final AtomicLong recordsRead = new AtomicLong();

    DisturbanceTrial(TestStand stand, Archive archive) {
        this.stand = stand;
        this.archive = archive;
    }

    HistoryBench.Disturbance run(HistoryPlan plan) {
        var dirty = new Archive(stand);
        dirty.growTo(plan.compactedMib());
        stand.say("Timing a producer, with nothing else going on");
        var load = new Load(stand, PARTITIONS, RECORD_BYTES, plan.recordsPerSecond());
        Consumer consumer = stand.connect().consumer();
        warmUp(load, consumer, plan);
        Percentiles alone = time(load, plan.seconds());

        stand.say("Timing it beside a reader and the cleaner");
        long startNanos = System.nanoTime();
        Runnable stopReading = startReading(consumer);
        dirty.startCompacting();
        awaitCompaction(dirty, startNanos);
        double compactionSeconds = secondsSince(startNanos);
        stand.waitUntil(System.nanoTime() + AFTERMATH_NANOS);
        Percentiles besideBoth = load.takeLatencies();
        while (recordsRead.get() < archive.end()) {
            pause();
        }
        double readMibPerSecond = (double) recordsRead.get() / Archive.RECORDS_PER_MIB / secondsSince(startNanos);
        Percentiles besideReader = load.takeLatencies();
        stopReading.run();
        load.finish();
        return new HistoryBench.Disturbance(alone, besideBoth, besideReader, readMibPerSecond, compactionSeconds);
    }

    /** The code of both clients and the cleaner gets compiled, and the last of the earlier writing reaches its segments. */
    private void warmUp(Load load, Consumer consumer, HistoryPlan plan) {
        var trial = new Archive(stand);
        trial.growTo(Math.min(WARM_UP_MIB, plan.compactedMib()));
        trial.startCompacting();
        Runnable stopReading = startReading(consumer);
        time(load, plan.seconds());
        awaitCompaction(trial, System.nanoTime());
        stopReading.run();
        stand.waitUntil(System.nanoTime() + AFTERMATH_NANOS);
        load.takeLatencies();
    }

    private Runnable startReading(Consumer consumer) {
        recordsRead.set(0);
        return stand.spawn("bench-reader", end -> readOverAndOver(consumer, end));
    }

    private Percentiles time(Load load, int seconds) {
        stand.waitUntil(System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds));
        return load.takeLatencies();
    }

    private void readOverAndOver(Consumer consumer, CompletableFuture<Void> end) {
        consumer.assign(List.of(archive.partition()));
        consumer.seek(archive.partition(), 0);
        for (long offset = 0; !end.isDone(); ) {
            long next = archive.read(consumer, offset);
            recordsRead.addAndGet(next - offset);
            offset = next % archive.end();
            if (offset == 0) {
                consumer.seek(archive.partition(), 0);
            }
        }
    }

    private void awaitCompaction(Archive dirty, long startNanos) {
        while (!dirty.isCompacted()) {
            if (System.nanoTime() - startNanos > COMPACTION_PATIENCE.toNanos()) {
                throw new BenchFailure("The log was not compacted within an hour; is the cleaner on?");
            }
            pause();
        }
    }

    private void pause() {
        stand.waitUntil(System.nanoTime() + LOOK_NANOS);
        stand.sayNowAndThen(() -> "Read " + recordsRead.get() / Archive.RECORDS_PER_MIB + " MiB");
    }

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
