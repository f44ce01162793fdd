package dev.millrace.storage;

/** A record's offset and timestamp. */
public record TimedOffset(long offset, long timestampMs) {}
