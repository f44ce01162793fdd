package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Operation.Note;
import java.util.List;

/** How far one partition's start may have moved, and how far it must have. What was once allowed stays allowed. */
public final class Retention {
    private final History history;
    private final Partition partition;
    private long retentionMs = Long.MAX_VALUE;
    /** All below it may be gone, or has been reported. */
    private long allowedStart;

    private Note promise = new Note("", "", 0);
    private long promisedStart;

    Retention(History history, Partition partition) {
        this.history = history;
        this.partition = partition;
    }

    /** Call before the topic is given this {@code retention.ms}. Records are stamped no earlier than they are sent. */
    public void allowAfter(long ms) {
        retentionMs = Math.min(retentionMs, ms);
    }

    /** Call before asking to delete the records below this offset. */
    public void allowBelow(long offset) {
        allowedStart = Math.max(allowedStart, offset);
    }

    /** No log has been allowed, or found, to start above this. */
    public long allowedStart() {
        return allowedStart;
    }

    /** The highest start that a client has been told. */
    public long promisedStart() {
        return promisedStart;
    }

    /** Whether the record at this offset may have expired or been compacted away, as far as is known. */
    public boolean isOver(long offset) {
        int value = partition.valueAt(offset);
        return value == Partition.NO_VALUE || hasExpired(value) || history.mayBeCompactedAway(value);
    }

    /** Some replica starts here. It is not a promise. */
    public void found(String who, long start) {
        for (long offset = partition.firstFilled(allowedStart, start);
                offset < start;
                offset = partition.firstFilled(offset + 1, start)) {
            if (!isOver(offset)) {
                int value = partition.valueAt(offset);
                history.report(
                        Kind.DELETED_EARLY,
                        partition,
                        List.of(history.write(value), note(who, "found the log's start at offset " + start)));
                break;
            }
        }
        allowBelow(start);
    }

    /**
     * A log that is bound by the promises starts here. That is no new promise.
     *
     * @param promisedBefore {@link #promisedStart} as it was asked
     */
    public void shown(String who, long start, long promisedBefore) {
        found(who, start);
        if (start < promisedBefore) {
            history.report(Kind.START_WENT_BACK, partition, List.of(promise, toldNote(who, start)));
        }
    }

    /** As {@link #shown}, and the log will never start lower again. */
    public void told(String who, long start, long promisedBefore) {
        shown(who, start, promisedBefore);
        if (start > promisedStart) {
            promisedStart = start;
            promise = toldNote(who, start);
        }
    }

    private boolean hasExpired(int value) {
        return history.nowMs() - history.values().sentMs(value) + history.clockErrorMs() >= retentionMs;
    }

    private Note toldNote(String who, long start) {
        return note(who, "was told that the log starts at offset " + start);
    }

    private Note note(String who, String text) {
        return new Note(who, text, history.nowMs());
    }
}
