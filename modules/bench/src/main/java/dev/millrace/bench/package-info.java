/**
 * Throughput and latency through the SDK. {@link dev.millrace.bench.Bench} runs on its caller's thread, with one more
 * for each producer and one for the reader.
 */
@NullMarked
package dev.millrace.bench;

import org.jspecify.annotations.NullMarked;
