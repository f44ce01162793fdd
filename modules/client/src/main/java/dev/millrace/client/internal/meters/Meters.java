package dev.millrace.client.internal.meters;

import dev.millrace.client.StoredRecord;
import dev.millrace.proto.ErrorCode;
import java.util.List;

/** Hears of batches, polls, commits and rebalances, from any thread, and never of a single record. */
public interface Meters {
    /** For a client without a registry, which then needs no Micrometer on its class path. */
    Meters NONE = new Meters() {};

    /** A producer's batch has been acknowledged, this long after its first record was sent. */
    default void onWritten(int records, int bytes, long latencyMs) {}

    default void onWriteFailed(int records, ErrorCode reason) {}

    /** A batch is sent again. */
    default void onRetried() {}

    /** Batches have arrived for a consumer. */
    default void onFetched(int bytes) {}

    /** A poll hands these to the application. There may be none. */
    default void onPolled(List<StoredRecord> records) {}

    /** One commit, of any number of partitions, has been acknowledged. */
    default void onCommitted(long latencyMs) {}

    default void onCommitFailed(ErrorCode reason) {}

    default void onAssigned(int partitions) {}

    /** A member has let go of them in good order, perhaps because it closed. */
    default void onRevoked(int partitions) {}

    /** A member has found that they may be another's already. */
    default void onLost(int partitions) {}
}
