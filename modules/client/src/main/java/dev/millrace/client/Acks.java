package dev.millrace.client;

/** When a record counts as written. */
public enum Acks {
    /** When every in-sync replica holds it. Only this promises that it is never lost, repeated or reordered. */
    ALL,
    /** When the leader holds it. It is lost if the leader fails before the others have it. */
    LEADER,
    /** When the leader has taken it, before any sync. */
    NONE
}
