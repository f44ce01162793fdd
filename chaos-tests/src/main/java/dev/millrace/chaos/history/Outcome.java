package dev.millrace.chaos.history;

/** What the sender of a value has been told. */
public enum Outcome {
    PENDING,
    SUCCEEDED,
    /** Certainly not written, by any attempt. */
    FAILED,
    /** The sender gave up. The value may land at any time, even after later ones, or never. */
    UNKNOWN
}
