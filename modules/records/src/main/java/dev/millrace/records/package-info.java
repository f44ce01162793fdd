/** Kafka's v2 record batch: reading, writing, validating and compressing it. Nothing here has a thread or does I/O. */
@NullMarked
package dev.millrace.records;

import org.jspecify.annotations.NullMarked;
