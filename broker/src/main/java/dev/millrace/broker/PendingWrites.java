package dev.millrace.broker;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The appends of one leader epoch that some in-sync replica still lacks, oldest first, and who waits for them. */
final class PendingWrites {
    private static final class Write {
        final long end;
        final int bytes;
        final long deadlineMs;
        final AppendOutcome.Done done;

        @Nullable
        Consumer<AppendOutcome> waiter;

        Write(long end, int bytes, long deadlineMs, AppendOutcome.Done done, @Nullable Consumer<AppendOutcome> waiter) {
            this.end = end;
            this.bytes = bytes;
            this.deadlineMs = deadlineMs;
            this.done = done;
            this.waiter = waiter;
        }

        void answer(AppendOutcome outcome) {
            Consumer<AppendOutcome> waiting = waiter;
            waiter = null;
            if (waiting != null) {
                waiting.accept(outcome);
            }
        }
    }

    private final Admission admission;
    private final ArrayDeque<Write> writes = new ArrayDeque<>(2);

    PendingWrites(Admission admission) {
        this.admission = admission;
    }

    /** The append's callback is kept only if it waits for the commit. */
    void add(Append append, long end, AppendOutcome.Done done) {
        int bytes = append.batch().sizeBytes();
        admission.appended(bytes);
        writes.add(
                new Write(end, bytes, append.deadlineMs(), done, append.acks() == Acks.ALL ? append.callback() : null));
    }

    boolean isEmpty() {
        return writes.isEmpty();
    }

    /** Ends the writes up to this offset: as done, or with the doubt if there is one. */
    void settle(long end, @Nullable Failure doubt) {
        while (!writes.isEmpty() && writes.element().end <= end) {
            Write write = writes.remove();
            admission.replicated(write.bytes);
            write.answer(doubt == null ? write.done : new AppendOutcome.Unknown(doubt));
        }
    }

    void expire(long nowMs) {
        writes.stream()
                .filter(write -> write.waiter != null && write.deadlineMs <= nowMs)
                .toList()
                .forEach(write -> write.answer(new AppendOutcome.Unknown(ErrorCode.TIMED_OUT.because(
                        "the in-sync replicas did not confirm the batch in time; it may still commit"))));
    }
}
