package dev.millrace.proto;

/** What a broker's data folder can do at present. */
public enum DiskHealth {
    HEALTHY,
    /** Too little room is left to take records. Reads and deletions go on. */
    FULL,
    /** A write has been under way for far too long. */
    STALLED,
    /** A write or a sync has failed. The folder is not used again in this run. */
    OFFLINE
}
