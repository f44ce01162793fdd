package dev.millrace.bench;

/**
 * What one second, or a whole run, achieved. Latencies count from when a record was due to be sent.
 *
 * @param recordsPerSecond acknowledged
 * @param acknowledged until the producer had the acknowledgement
 * @param endToEnd until the consumer had the record
 */
public record Figures(double recordsPerSecond, Percentiles acknowledged, Percentiles endToEnd) {}
