package dev.millrace.storage;

/**
 * Batches that one replica wants of another: from the one with this base offset and leader epoch, which together name
 * one batch in every replica, up to {@code end} and within {@code maxBytes}, but at least one.
 */
public record CopyRange(long offset, int leaderEpoch, long end, int maxBytes) {}
