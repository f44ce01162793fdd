package dev.millrace.runtime;

/** What a link carries. Each lane has a connection of its own, so that votes and heartbeats never queue behind data. */
public enum Lane {
    RAFT,
    CONTROL,
    REPLICATION,
    /** Of internal topics, so that an offset commit does not queue behind producers' batches. */
    INTERNAL_REPLICATION,
    FORWARDING,
    REPAIR,
    GROUPS
}
