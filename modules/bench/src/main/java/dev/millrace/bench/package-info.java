/**
 * Measurements through the SDK: {@link dev.millrace.bench.Bench} of records, and {@link dev.millrace.bench.GroupBench} of
 * groups. Each runs on its caller's thread, with one more for each producer or reader that works beside it.
 * {@link dev.millrace.bench.CompactionBench} needs no cluster: it drives a store of its own.
 */
@NullMarked
package dev.millrace.bench;

import org.jspecify.annotations.NullMarked;
