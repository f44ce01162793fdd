package dev.millrace.cli;

import static dev.millrace.cli.Words.format;

import dev.millrace.bench.Percentiles;

/** A bench's percentiles, a row for each kind. */
final class LatencyTable {
    private final Table table;

    LatencyTable(String heading) {
        table = new Table(heading + " (ms)", "P50", "P99", "P99.9", "MAX");
    }

    LatencyTable row(String name, Percentiles latency) {
        table.row(
                name,
                format("%.2f", latency.p50Ms()),
                format("%.2f", latency.p99Ms()),
                format("%.2f", latency.p999Ms()),
                format("%.2f", latency.maxMs()));
        return this;
    }

    @Override
    public String toString() {
        return table.toString();
    }
}
