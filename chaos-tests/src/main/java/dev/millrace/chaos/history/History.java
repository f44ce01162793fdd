package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Cursor.Gap;
import dev.millrace.chaos.history.Operation.Note;
import dev.millrace.chaos.history.Operation.Read;
import dev.millrace.chaos.history.Operation.Write;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Records what clients send and read, and checks each operation as it comes. Every record carries a value that no other
 * has, which {@link Sender#send} hands out. Only what needs the whole history waits for {@link #finish}.
 *
 * <p>Not thread-safe, nor is anything that it hands out: callers share one lock.
 */
public final class History {
    private final LongSupplier clockMs;
    private final long startMs;
    private final Consumer<Anomaly> onAnomaly;
    private final Values values = new Values();
    private final Map<String, Partition> partitions = new LinkedHashMap<>();
    private final Map<Outcome, Long> counts = new EnumMap<>(Outcome.class);
    private final List<Gap> openGaps = new ArrayList<>();
    private long clockErrorMs;

    /** Times are kept from the clock's present reading. {@code onAnomaly} may throw, to stop at the first. */
    public History(LongSupplier clockMs, Consumer<Anomaly> onAnomaly) {
        this.clockMs = clockMs;
        this.startMs = clockMs.getAsLong();
        this.onAnomaly = onAnomaly;
    }

    /** The same object for the same name. A topic that is made anew needs a new name here. */
    public Partition partition(String name) {
        return partitions.computeIfAbsent(name, unused -> new Partition(this, name));
    }

    /** The nodes' clocks have been wrong, so that a time that they measure may be this much too long. */
    public void allowClockError(long ms) {
        clockErrorMs = Math.max(clockErrorMs, ms);
    }

    /** May be said again for a retry, and after {@link #unknown}. */
    public void succeeded(int value, long offset) {
        Write before = values.write(value);
        answer(value, Outcome.SUCCEEDED);
        Write ack = new Write(
                before.sender(), before.partition(), value, before.sentMs(), Outcome.SUCCEEDED, nowMs(), offset);
        if (offset < 0) {
            reportOnce(Kind.LOST, value, List.of(ack));
        } else {
            place(value, offset, ack);
        }
    }

    /** No attempt wrote the value, and there will be no more attempts. */
    public void failed(int value) {
        answer(value, Outcome.FAILED);
        if (values.wasRead(value)) {
            reportOnce(Kind.FAILED_WRITE_READ, value, whereabouts(value));
        }
    }

    public void unknown(int value) {
        answer(value, Outcome.UNKNOWN);
    }

    /** Call when the faults are healed and every partition has been read from its start to its end. */
    public void finish() {
        openGaps.removeIf(this::settle);
        for (int value = 0; value < values.count(); value++) {
            if (values.outcome(value) == Outcome.SUCCEEDED && !values.wasRead(value) && !mayBeGone(value)) {
                Partition partition = values.sender(value).partition();
                long highest = partition.highestRead();
                reportOnce(
                        highest >= values.offset(value) ? Kind.LOST : Kind.UNSEEN,
                        value,
                        List.of(values.write(value), new Note("readers", "had reached offset " + highest, nowMs())));
            }
        }
    }

    /** Values run from 0 to just below this. */
    public int sentCount() {
        return values.count();
    }

    public long count(Outcome outcome) {
        return counts.getOrDefault(outcome, 0L);
    }

    public Write write(int value) {
        return values.write(value);
    }

    int begin(int senderId) {
        counts.merge(Outcome.PENDING, 1L, Long::sum);
        return values.add(senderId, nowMs());
    }

    /** Whether the value is one that was sent to the partition. */
    boolean observe(Partition partition, int readerId, Read read) {
        int value = read.value();
        if (value < 0 || value >= values.count()) {
            report(Kind.FOREIGN, partition, List.of(read));
            return false;
        } else if (!values.sender(value).partition().equals(partition)) {
            report(Kind.FOREIGN, partition, List.of(values.write(value), read));
            return false;
        }
        place(value, read.offset(), read);
        values.markRead(value);
        partition.markRead(read.offset(), value, readerId, (int) read.atMs());
        if (values.outcome(value) == Outcome.FAILED) {
            reportOnce(Kind.FAILED_WRITE_READ, value, List.of(values.write(value), read));
        }
        return true;
    }

    /** A gap of which more may yet be learned is looked at again in the end. */
    void checkGap(Gap gap) {
        if (!settle(gap)) {
            openGaps.add(gap);
        }
    }

    void report(Kind kind, Partition partition, List<Operation> evidence) {
        if (!partition.isForgotten()) {
            onAnomaly.accept(new Anomaly(kind, partition.name(), List.copyOf(evidence)));
        }
    }

    /** However many readers come upon it. */
    void reportOnce(Kind kind, int value, List<Operation> evidence) {
        if (values.markReported(value, kind)) {
            report(kind, values.sender(value).partition(), evidence);
        }
    }

    void reportInGap(Kind kind, long offset, Gap gap) {
        int value = gap.partition().valueAt(offset);
        reportOnce(kind, value, join(whereabouts(value, offset), gap.evidence()));
    }

    boolean mayBeCompactedAway(int value) {
        return compactionOf(values.sender(value).partition())
                .filter(compaction -> compaction.whyNotGone(value, nowMs()).isEmpty())
                .isPresent();
    }

    Values values() {
        return values;
    }

    long clockErrorMs() {
        return clockErrorMs;
    }

    int nowMs() {
        return Math.toIntExact(clockMs.getAsLong() - startMs);
    }

    private void answer(int value, Outcome outcome) {
        Outcome before = values.outcome(value);
        if (before != Outcome.SUCCEEDED) {
            counts.merge(before, -1L, Long::sum);
            counts.merge(outcome, 1L, Long::sum);
            values.answer(value, outcome, nowMs());
        }
    }

    /** The first claim to an offset, and to a value, stands. Later ones must agree with it. */
    private void place(int value, long offset, Operation claim) {
        Partition partition = values.sender(value).partition();
        if (values.offset(value) == Operation.NO_OFFSET) {
            values.place(value, offset);
        } else if (values.offset(value) != offset) {
            reportOnce(Kind.DUPLICATE, value, join(whereabouts(value), List.of(claim)));
        }
        int occupant = partition.valueAt(offset);
        if (occupant == Partition.NO_VALUE) {
            partition.place(offset, value);
        } else if (occupant != value) {
            reportOnce(Kind.CONFLICT, value, join(whereabouts(occupant, offset), List.of(claim)));
        }
    }

    private boolean mayBeGone(int value) {
        return values.offset(value)
                        < values.sender(value).partition().retention().allowedStart()
                || mayBeCompactedAway(value);
    }

    private static Optional<Compaction> compactionOf(Partition partition) {
        return partition.compaction().filter(Compaction::isAllowed);
    }

    /** Reports what has to lie in the gap. Answers whether that is the last word on it. */
    private boolean settle(Gap gap) {
        return compactionOf(gap.partition())
                .map(compaction -> compaction.settle(gap))
                .orElseGet(() -> reportIfFilled(gap));
    }

    private boolean reportIfFilled(Gap gap) {
        long filled = gap.partition().firstFilled(gap.start(), gap.end());
        if (filled < gap.end()) {
            List<Operation> passedOver = whereabouts(gap.partition().valueAt(filled), filled);
            report(Kind.SKIPPED, gap.partition(), join(passedOver, gap.evidence()));
        }
        return filled < gap.end();
    }

    private List<Operation> whereabouts(int value) {
        return whereabouts(value, values.offset(value));
    }

    /** The value's write, and its first read at this offset. */
    private List<Operation> whereabouts(int value, long offset) {
        List<Operation> known = new ArrayList<>(List.of(values.write(value)));
        values.sender(value)
                .partition()
                .firstRead(offset)
                .filter(read -> read.value() == value)
                .ifPresent(known::add);
        return known;
    }

    private static List<Operation> join(List<Operation> first, List<Operation> then) {
        List<Operation> all = new ArrayList<>(first);
        all.addAll(then);
        return all;
    }
}
