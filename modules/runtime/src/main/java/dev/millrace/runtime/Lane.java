package dev.millrace.runtime;

/** What a link carries. Each lane has a connection of its own, so that votes and heartbeats never queue behind data. */
public enum Lane {
    RAFT,
    CONTROL,
    REPLICATION,
    FORWARDING,
    REPAIR,
    GROUPS
}
