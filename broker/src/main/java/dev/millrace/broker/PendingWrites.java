package dev.millrace.broker;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The appends of one leader epoch that some in-sync replica still lacks, oldest first, and who waits for them. */
final class PendingWrites {
    /** It is answered once. */
    static final class Write {
        private final long end;
        private final int bytes;
        private final Acks acks;
        private final long deadlineMs;
        private final AppendOutcome.Done done;
        private @Nullable Consumer<AppendOutcome> waiter;

        private Write(Append append, long end, AppendOutcome.Done done) {
            this.end = end;
            this.bytes = append.batch().sizeBytes();
            this.acks = append.acks();
            this.deadlineMs = append.deadlineMs();
            this.done = done;
            this.waiter = append.callback();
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

    Write add(Append append, long end, AppendOutcome.Done done) {
        var write = new Write(append, end, done);
        admission.appended(write.bytes);
        writes.add(write);
        return write;
    }

    boolean isEmpty() {
        return writes.isEmpty();
    }

    /** Ends the writes up to this offset: as done, or with the doubt if there is one and they wait for the ISR. */
    void settle(long end, @Nullable Failure doubt) {
        while (!writes.isEmpty() && writes.element().end <= end) {
            Write write = writes.remove();
            admission.replicated(write.bytes);
            write.answer(doubt == null || write.acks != Acks.ALL ? write.done : new AppendOutcome.Unknown(doubt));
        }
    }

    /** Answers every waiter with the doubt. */
    void abandon(Failure doubt) {
        List.copyOf(writes).forEach(write -> write.answer(new AppendOutcome.Unknown(doubt)));
    }

    void expire(long nowMs) {
        writes.stream()
                .filter(write -> write.waiter != null && write.deadlineMs <= nowMs)
                .toList()
                .forEach(write -> write.answer(new AppendOutcome.Unknown(ErrorCode.TIMED_OUT.because(
                        "the in-sync replicas did not confirm the batch in time; it may still commit"))));
    }
}
