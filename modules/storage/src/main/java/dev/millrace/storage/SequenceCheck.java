package dev.millrace.storage;

import dev.millrace.proto.Failure;

/** What to do with a batch, given the last five that its producer wrote to the log. */
public sealed interface SequenceCheck {
    SequenceCheck NEXT = new Next();

    /** Append it: it is next in sequence, or has no producer. */
    record Next() implements SequenceCheck {}

    /** The log already holds it, at these offsets. {@code appendTimeMs} is -1 unless the leader stamped it. */
    record Duplicate(long baseOffset, long endOffset, long appendTimeMs) implements SequenceCheck {}

    record Refused(Failure failure) implements SequenceCheck {}
}
