package dev.millrace.client;

/** How a group's coordinator shares out partitions. Where members differ, the one that most of them name is used. */
public enum Assignor {
    /** Evenly over all topics, moving as few partitions as it can. */
    UNIFORM,
    /** A run of each topic's partitions to each member, so that equally large topics are split alike, as joins need. */
    RANGE
}
