package dev.millrace.chaos.real.load;

import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.history.GroupHistory;
import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Outcome;
import dev.millrace.chaos.history.Partition;
import dev.millrace.chaos.history.Retention;
import dev.millrace.chaos.history.Sender;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.report.Findings;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The history of one topic under load, behind the one lock that all its clients share. */
public final class Ledger {
    public static final String TOPIC = "chaos";
    public static final int PARTITIONS = 6;

    /** The nodes share the suite's clocks, but read another one, and a moment later. */
    private static final long CLOCK_ERROR_MS = 100;

    private final Subject subject;
    private final History history;
    private final List<Partition> partitions;
    private final Map<String, Long> errorCounts = new TreeMap<>();
    private int lastAcknowledged;

    /** Make it as the clock starts, so that the history's times are the run's. */
    public Ledger(Subject subject, RunClock clock, Findings findings) {
        this.subject = subject;
        history = new History(clock::nowMs, findings::add);
        partitions = IntStream.range(0, PARTITIONS)
                .mapToObj(index -> history.partition(subject.topic() + "-" + index))
                .toList();
        history.allowClockError(CLOCK_ERROR_MS);
        partitions.forEach(subject::allowRemovals);
    }

    public Subject subject() {
        return subject;
    }

    /** Only once every client has been closed. */
    public synchronized History history() {
        return history;
    }

    public synchronized long pendingCount() {
        return history.count(Outcome.PENDING);
    }

    public synchronized int lastAcknowledged() {
        return lastAcknowledged;
    }

    /** How often each writer met each error. */
    public synchronized Map<String, Long> errorCounts() {
        return new TreeMap<>(errorCounts);
    }

    public synchronized void finish() {
        history.finish();
    }

    /** Every value sent from now on is at least this. */
    synchronized int nextValue() {
        return history.sentCount();
    }

    /** One for each partition. */
    synchronized List<Sender> senders(String name, boolean ordered) {
        return partitions.stream()
                .map(partition -> ordered ? partition.orderedSender(name) : partition.unorderedSender(name))
                .toList();
    }

    synchronized List<Cursor> cursors(String name) {
        return partitions.stream().map(partition -> partition.cursor(name)).toList();
    }

    GroupHistory group(String name) {
        return new GroupHistory(history, name, false);
    }

    Partition partition(int index) {
        return partitions.get(index);
    }

    synchronized int send(Sender sender) {
        return sender.send();
    }

    synchronized void answered(String writer, int value, Writer.Answer answer) {
        if (answer instanceof Writer.Acknowledged acknowledged) {
            history.succeeded(value, acknowledged.offset());
            lastAcknowledged = value;
        } else if (answer instanceof Writer.Failed failed) {
            errorCounts.merge(writer + ": " + failed.error(), 1L, Long::sum);
            if (failed.isCertain()) {
                history.failed(value);
            } else {
                history.unknown(value);
            }
        }
    }

    /** Returns the record's value, unless it is damaged. */
    OptionalInt read(Cursor cursor, long offset, byte @Nullable [] payload) {
        OptionalInt value = Payload.valueOf(payload);
        synchronized (this) {
            value.ifPresentOrElse(
                    intact -> cursor.read(offset, intact),
                    () -> cursor.readDamaged(offset, "no writer sent these bytes"));
        }
        return value;
    }

    synchronized void seek(Cursor cursor, long offset) {
        cursor.seek(offset);
    }

    synchronized void passTo(Cursor cursor, long offset) {
        cursor.passTo(offset);
    }

    /** From any node that takes itself for the leader. */
    synchronized void foundStart(String who, int partition, long start) {
        partition(partition).retention().found(who, start);
    }

    /** To the one client that deletes records, between its calls. */
    synchronized void shownStart(String who, int partition, long start) {
        Retention retention = partition(partition).retention();
        retention.shown(who, start, retention.promisedStart());
    }

    synchronized long promisedStart(int partition) {
        return partition(partition).retention().promisedStart();
    }

    synchronized void deleting(int partition, long below) {
        partition(partition).retention().allowBelow(below);
    }

    synchronized void deleted(String who, int partition, long below, long start) {
        partition(partition).retention().told(who, start, below);
    }

    synchronized void reachedEnd(Cursor cursor) {
        cursor.reachedEnd();
    }
}
