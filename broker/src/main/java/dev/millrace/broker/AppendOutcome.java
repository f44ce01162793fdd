package dev.millrace.broker;

import dev.millrace.proto.Failure;

/** How an append ended. */
public sealed interface AppendOutcome {
    /** Written as safely as its {@link Acks} asked. {@code appendTimeMs} is -1 unless the topic stamps records. */
    record Done(long baseOffset, long logStart, long appendTimeMs) implements AppendOutcome {}

    /** Certainly not written by this request. */
    record Refused(Failure failure) implements AppendOutcome {}

    /** It may still commit. */
    record Unknown(Failure failure) implements AppendOutcome {}
}
