package dev.millrace.storage;

/**
 * Batches that one replica wants of another: from the one that holds this offset, which a leader of this epoch wrote,
 * and within {@code maxBytes}, but at least one.
 */
public record CopyRange(long offset, int leaderEpoch, int maxBytes) {}
