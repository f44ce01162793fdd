package dev.millrace.coordinator.table;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.InternalLogs.Replica;
import dev.millrace.runtime.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;

/** Packs a table's writes into batches, and appends them without waiting for earlier ones to commit. */
final class Outbox {
    private static final long BATCH_BYTES = 256 << 10;
    private static final long TIMEOUT_MS = 5_000;

    private final Clock clock;
    private final Replica replica;
    private final int leaderEpoch;
    private final BiConsumer<Draft, AppendOutcome> onOutcome;
    private final Deque<Draft> unsent = new ArrayDeque<>();
    private int unanswered;

    Outbox(Clock clock, Replica replica, int leaderEpoch, BiConsumer<Draft, AppendOutcome> onOutcome) {
        this.clock = clock;
        this.replica = replica;
        this.leaderEpoch = leaderEpoch;
        this.onOutcome = onOutcome;
    }

    /** Returns the batch that the entries join. With none, that is any batch that is yet to be sent. */
    Draft add(List<Entry> entries) {
        Draft last = unsent.peekLast();
        boolean fits = last != null
                && (entries.isEmpty() || last.bytes() == 0 || last.bytes() + Draft.bytesOf(entries) <= BATCH_BYTES);
        if (!fits) {
            unsent.add(new Draft());
        }
        unsent.getLast().add(entries);
        return unsent.getLast();
    }

    void send() {
        while (!unsent.isEmpty()) {
            Draft draft = unsent.remove();
            draft.state = Draft.State.IN_DOUBT;
            unanswered++;
            replica.append(leaderEpoch, draft.toBatch(clock.wallTimeMs()), TIMEOUT_MS, outcome -> {
                unanswered--;
                onOutcome.accept(draft, outcome);
            });
        }
    }

    void discardUnsent() {
        unsent.clear();
    }

    /** Whether no batch from here can still enter the log. */
    boolean isQuiet() {
        return unanswered == 0;
    }
}
