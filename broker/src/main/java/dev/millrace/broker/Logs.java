package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.EpochEnd;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Appends to and reads from partitions. On the loop. A callback runs once, there, and perhaps inside the call. */
public interface Logs {
    /** In place of a leader epoch: the caller does not check. */
    int ANY_LEADER_EPOCH = -1;

    /** In place of a time: the high watermark. The three values are Kafka's. */
    long LATEST = -1;

    /** In place of a time: the start of the log. */
    long EARLIEST = -2;

    /** In place of a time: the record with the largest timestamp. */
    long MAX_TIMESTAMP = -3;

    /** An offset; all three are -1 if no record is that late. Only a found record has a timestamp. */
    record FoundOffset(long offset, long timestampMs, int leaderEpoch) {}

    /**
     * Validates and appends exactly one batch, as a client sent it. Appends to one partition keep the order of the
     * calls. The bytes must be writable, and stay valid until the callback has run. Under load the answer is simply
     * late: callers bound the bytes that they have waiting.
     */
    void append(PartitionId partition, ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback);

    /** The first committed record stamped at or after the time, or what one of the constants above asks for. */
    void findOffset(PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback);

    /** Where {@code wanted}, or the highest epoch before it, ends; both -1 for an epoch that is yet to come. */
    void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback);

    /**
     * Moves the start of the log up to the offset, or to the high watermark for {@link #LATEST}, and gives the start once
     * every replica that could lead has synced it. A lower offset changes nothing, so the call can be repeated.
     *
     * <p>It fails with {@code OFFSET_OUT_OF_RANGE} above the high watermark or below -1, {@code POLICY_VIOLATION} for a
     * topic that only compacts, {@code INVALID_TOPIC_NAME} for an internal one, and {@code OFFSET_NOT_AVAILABLE} while a
     * new leader cannot tell. After {@code TIMED_OUT} or a change of leader, the records may be gone all the same.
     */
    void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback);

    Subscription subscribe();

    /** Whether the partition has a leader to which calls would be forwarded, but for the lack of a connection. */
    default boolean isCutOffFrom(PartitionId partition) {
        return false;
    }
}
