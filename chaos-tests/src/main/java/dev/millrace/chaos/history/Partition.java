package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Operation.Read;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One partition's log, as far as acknowledgements and reads have shown it, in 12 bytes for an offset. */
public final class Partition {
    static final int NO_VALUE = -1;

    // Values and readers are stored plus one, so that zero means none.
    private static final int VALUE = 0;
    private static final int READER = 1;
    private static final int READ_MS = 2;

    private final History history;
    private final String name;
    private final Rows offsets = new Rows(READ_MS + 1);
    private final List<String> readerNames = new ArrayList<>();
    private final Retention retention;
    private Optional<Compaction> compaction = Optional.empty();
    private long highestRead = Operation.NO_OFFSET;
    private boolean forgotten;

    Partition(History history, String name) {
        this.history = history;
        this.name = name;
        this.retention = new Retention(history, this);
    }

    public String name() {
        return name;
    }

    /** Unless this is told otherwise, the log starts at 0 for ever. */
    public Retention retention() {
        return retention;
    }

    /** Call before the first write. */
    public Compaction keyBy(Keying keying) {
        compaction = Optional.of(new Compaction(history, keying));
        return compaction.get();
    }

    /** Empty unless its records have keys. */
    public Optional<Compaction> compaction() {
        return compaction;
    }

    /** A producer whose records must lie in the order sent: it is idempotent, or has one write out at a time. */
    public Sender orderedSender(String senderName) {
        return history.values().newSender(history, senderName, this, true);
    }

    public Sender unorderedSender(String senderName) {
        return history.values().newSender(history, senderName, this, false);
    }

    /** A consumer under manual assignment, at offset 0. */
    public Cursor cursor(String readerName) {
        return newCursor(readerName, false);
    }

    /** As {@link #cursor}, through a replica that does not change meanwhile. It is owed every tombstone that it needs. */
    public Cursor cursorAtRest(String readerName) {
        return newCursor(readerName, true);
    }

    private Cursor newCursor(String readerName, boolean atRest) {
        readerNames.add(readerName);
        return new Cursor(history, this, readerNames.size() - 1, readerName, atRest);
    }

    /** Ends all checks of this partition: it was deleted, or is allowed to have lost records. */
    public void forget() {
        forgotten = true;
    }

    public Optional<Read> firstRead(long offset) {
        int reader = offset < 0 ? 0 : offsets.get(offset, READER);
        return reader == 0
                ? Optional.empty()
                : Optional.of(new Read(
                        readerNames.get(reader - 1), name, offset, valueAt(offset), offsets.get(offset, READ_MS)));
    }

    boolean isForgotten() {
        return forgotten;
    }

    int valueAt(long offset) {
        return offsets.get(offset, VALUE) - 1;
    }

    void place(long offset, int value) {
        offsets.set(offset, VALUE, value + 1);
    }

    void markRead(long offset, int value, int readerId, int nowMs) {
        highestRead = Math.max(highestRead, offset);
        if (valueAt(offset) == value && offsets.get(offset, READER) == 0) {
            offsets.set(offset, READER, readerId + 1);
            offsets.set(offset, READ_MS, nowMs);
        }
    }

    /** -1 until something is read. */
    public long highestRead() {
        return highestRead;
    }

    /** The first offset in the range that is known to hold a value, or {@code end}. */
    long firstFilled(long start, long end) {
        return offsets.firstSet(VALUE, start, end);
    }

    /** The first offset in the range that anybody has read, or {@code end}. */
    long firstReadOffset(long start, long end) {
        return offsets.firstSet(READER, start, end);
    }
}
