package dev.millrace.storage.cleaner;

import java.io.IOException;

/** How a pass has ended. The swaps that it made before it was abandoned, or failed, stand. */
sealed interface Outcome {
    /** Its last swap is durable. */
    record Done(long cleanedEnd, Gain gain, WaitingTombstones waiting) implements Outcome {}

    /** The log or its settings changed under it, or the node is stopping. */
    record Abandoned() implements Outcome {}

    record Failed(IOException cause) implements Outcome {}
}
