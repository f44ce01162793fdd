package dev.millrace.client.internal.produce;

import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Appended;
import org.jspecify.annotations.Nullable;

/** A batch from its first sending to its outcome. */
final class Delivery {
    final PartitionSender sender;
    final PendingBatch batch;
    /** It carries a sequence of the partition's present producer epoch. */
    boolean stamped;
    /** The sending whose answer is awaited. */
    LeaderStream.@Nullable Attempt attempt;
    /** Every earlier batch had its outcome when this one was last sent. */
    boolean sentFirst;
    /** Some sending of it has ended with no clear answer. */
    boolean inDoubt;
    /** The answer to the last sending, if that failed. */
    @Nullable
    Failure failure;

    /** Where it went, once it is written. */
    @Nullable
    Appended written;

    Delivery(PartitionSender sender, PendingBatch batch) {
        this.sender = sender;
        this.batch = batch;
    }

    boolean isWritten() {
        return written != null;
    }

    /** Stops waiting for the answer. */
    void abandon() {
        if (attempt != null) {
            attempt.abandon();
            attempt = null;
            inDoubt = true;
        }
    }

    /** Fails the records, unless they are known to be written. */
    void finish(Failure otherwise) {
        if (isWritten()) {
            sender.succeed(this);
        } else {
            sender.fail(batch, otherwise, inDoubt);
        }
    }
}
