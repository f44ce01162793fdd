package dev.millrace.coordinator.table;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import org.jspecify.annotations.Nullable;

/** The memory that a node's tables hold: calls that await their answers, and writes that the store does not have yet. */
final class Backlog {
    /** Past this, callers are asked to hold back. */
    static final long BUSY_BYTES = 32 << 20;

    /** Past this, a call ends its table. */
    static final long BYTES_MAX = 2 * BUSY_BYTES;

    /** Roughly what a call or an entry takes on the heap, besides keys and values. */
    static final int ITEM_BYTES = 160;

    private long bytes;

    void add(long more) {
        bytes += more;
    }

    long bytes() {
        return bytes;
    }

    @Nullable
    Failure whyOver(long limit) {
        return bytes <= limit
                ? null
                : ErrorCode.COORDINATOR_NOT_AVAILABLE.because(
                        "the coordinator is overloaded: " + bytes + " bytes await its replicas or its disk");
    }
}
