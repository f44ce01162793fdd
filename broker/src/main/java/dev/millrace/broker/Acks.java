package dev.millrace.broker;

/** When an append is answered. */
public enum Acks {
    /** As soon as the leader has taken it. */
    NONE,
    /** When the leader's copy is as durable as the topic asks. */
    LEADER,
    /** When it is committed. */
    ALL
}
