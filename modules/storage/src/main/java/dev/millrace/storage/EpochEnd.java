package dev.millrace.storage;

/** The offset after the last batch of a leader epoch. */
public record EpochEnd(int leaderEpoch, long end) {}
