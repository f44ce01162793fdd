package dev.millrace.client;

import dev.millrace.records.Header;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A committed record. Its arrays are the caller's to keep.
 *
 * @param timestampMs in milliseconds since 1970; -1 if its producer gave none
 */
@SuppressWarnings("ArrayRecordComponent") // A copy for each record is too dear. Records are not for comparing.
public record StoredRecord(
        TopicPartition partition,
        long offset,
        long timestampMs,
        byte @Nullable [] key,
        byte @Nullable [] value,
        List<Header> headers) {}
