package dev.millrace.metadata;

/** An election that an operator can ask for. */
public enum ElectionKind {
    /** Hands a partition to its first replica, if that is in sync. No write is lost. */
    PREFERRED,
    /** Gives a partition that has no leader to the best log that is left, whatever its settings. Records may be lost. */
    UNCLEAN
}
