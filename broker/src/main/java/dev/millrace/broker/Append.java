package dev.millrace.broker;

import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import java.util.function.Consumer;

/**
 * A valid batch on its way into a log, and who waits for it.
 *
 * @param leaderEpoch the only one in which it may be written, or {@link Logs#ANY_LEADER_EPOCH}
 */
record Append(
        PartitionId partition,
        int leaderEpoch,
        Batch batch,
        Acks acks,
        long deadlineMs,
        Consumer<AppendOutcome> callback) {
    Append with(Batch otherBatch, Consumer<AppendOutcome> otherCallback) {
        return new Append(partition, leaderEpoch, otherBatch, acks, deadlineMs, otherCallback);
    }

    void refuse(Failure failure) {
        callback.accept(new AppendOutcome.Refused(failure));
    }
}
