package dev.millrace.bench;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;

/** One kind of latency. Any thread records; one thread takes the intervals. */
final class Latencies {
    private static final int DIGITS = 3;

    private final Recorder recorder = new Recorder(DIGITS);
    private final Histogram measured = new Histogram(DIGITS);
    private final LongAdder count = new LongAdder();

    void record(long nanos) {
        recorder.recordValue(TimeUnit.NANOSECONDS.toMicros(Math.max(0, nanos)));
        count.increment();
    }

    /** Since the start, with the warm-up. */
    long count() {
        return count.sum();
    }

    /** What was recorded since the last call. */
    Percentiles takeInterval(boolean isMeasured) {
        Histogram interval = recorder.getIntervalHistogram();
        if (isMeasured) {
            measured.add(interval);
        }
        return Percentiles.of(interval);
    }

    Percentiles measured() {
        return Percentiles.of(measured);
    }
}
