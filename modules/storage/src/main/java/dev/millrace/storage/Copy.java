package dev.millrace.storage;

import io.netty.buffer.ByteBuf;

/** A replica's answer to a {@link CopyRange}. */
public sealed interface Copy {
    /** Whoever is handed this releases the batches. */
    record Good(ByteBuf batches, Provenance provenance) implements Copy {}

    /** Why there is none. */
    enum None implements Copy {
        /** The replica does not have the batch. */
        ABSENT,
        /** Its copy is damaged too. */
        DAMAGED,
        /** It cannot say now; or the batch lies below its start, which is on its way to every replica. */
        UNKNOWN
    }
}
