package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Operation.Write;
import java.util.ArrayList;
import java.util.List;

/** What is known of each value that was sent, in 24 bytes. */
final class Values {
    private static final int SENDER = 0;
    private static final int STATE = 1;
    private static final int SENT_MS = 2;
    private static final int ANSWERED_MS = 3;
    private static final int OFFSET = 4;

    // A state is an outcome, whether the value was read, and a bit for each kind of anomaly reported about it.
    private static final int OUTCOME_MASK = 0b11;
    private static final int READ = 0b100;
    private static final int REPORTED = 0b1000;
    private static final List<Outcome> OUTCOMES = List.of(Outcome.values());

    private final Rows rows = new Rows(OFFSET + 2);
    private final List<Sender> senders = new ArrayList<>();
    private int count;

    Sender newSender(History history, String name, Partition partition, boolean ordered) {
        Sender sender = new Sender(history, senders.size(), name, partition, ordered);
        senders.add(sender);
        return sender;
    }

    int add(int senderId, int nowMs) {
        rows.set(count, SENDER, senderId);
        rows.set(count, SENT_MS, nowMs);
        rows.setLong(count, OFFSET, Operation.NO_OFFSET);
        count = Math.incrementExact(count);
        return count - 1;
    }

    int count() {
        return count;
    }

    Sender sender(int value) {
        return senders.get(rows.get(value, SENDER));
    }

    int sentMs(int value) {
        return rows.get(value, SENT_MS);
    }

    Outcome outcome(int value) {
        return OUTCOMES.get(rows.get(value, STATE) & OUTCOME_MASK);
    }

    void answer(int value, Outcome outcome, int nowMs) {
        rows.set(value, STATE, (rows.get(value, STATE) & ~OUTCOME_MASK) | OUTCOMES.indexOf(outcome));
        rows.set(value, ANSWERED_MS, nowMs);
    }

    long offset(int value) {
        return rows.getLong(value, OFFSET);
    }

    void place(int value, long offset) {
        rows.setLong(value, OFFSET, offset);
    }

    boolean wasRead(int value) {
        return (rows.get(value, STATE) & READ) != 0;
    }

    void markRead(int value) {
        mark(value, READ);
    }

    /** Whether this is the first report of its kind about the value. */
    @SuppressWarnings("EnumOrdinal") // a bit for each kind, never stored
    boolean markReported(int value, Anomaly.Kind kind) {
        return mark(value, REPORTED << kind.ordinal());
    }

    Write write(int value) {
        Sender sender = sender(value);
        return new Write(
                sender.name(),
                sender.partition().name(),
                value,
                sentMs(value),
                outcome(value),
                rows.get(value, ANSWERED_MS),
                offset(value));
    }

    private boolean mark(int value, int bit) {
        int state = rows.get(value, STATE);
        rows.set(value, STATE, state | bit);
        return (state & bit) == 0;
    }
}
