package dev.millrace.bench;

import org.HdrHistogram.Histogram;

/** The latencies of {@code count} records. */
public record Percentiles(long count, double p50Ms, double p99Ms, double p999Ms, double maxMs) {
    static Percentiles of(Histogram micros) {
        return new Percentiles(
                micros.getTotalCount(),
                micros.getValueAtPercentile(50) / 1e3,
                micros.getValueAtPercentile(99) / 1e3,
                micros.getValueAtPercentile(99.9) / 1e3,
                micros.getMaxValue() / 1e3);
    }
}
