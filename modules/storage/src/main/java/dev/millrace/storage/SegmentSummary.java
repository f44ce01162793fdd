package dev.millrace.storage;

/**
 * What is known of a segment without reading it.
 *
 * @param baseOffset the first segment's may lie below the log's start
 * @param maxTimestampMs no record is later; one without a timestamp counts as of its arrival on this replica
 */
public record SegmentSummary(long baseOffset, long endOffset, long lengthBytes, long maxTimestampMs) {}
