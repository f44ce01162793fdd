package dev.millrace.chaos.sim;

/** A record as a reader found it, with its value in the history. */
record Shown(long offset, long timestampMs, int value) {}
