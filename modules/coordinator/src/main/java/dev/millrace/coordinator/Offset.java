package dev.millrace.coordinator;

/**
 * A group's place in a partition.
 *
 * @param offset of the next record to read
 * @param leaderEpoch of the record before it, or -1
 * @param metadata the committer's own; empty for none
 */
public record Offset(long offset, int leaderEpoch, String metadata) {}
