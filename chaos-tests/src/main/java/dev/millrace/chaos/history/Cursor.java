package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Operation.Note;
import dev.millrace.chaos.history.Operation.Read;
import java.util.IdentityHashMap;
import java.util.List;

/** One consumer's way through one partition. Gaps between offsets are allowed, if no record lies in them. */
public final class Cursor {
    private final History history;
    private final Partition partition;
    private final int id;
    private final String name;
    private final IdentityHashMap<Sender, Read> latestBySender = new IdentityHashMap<>();
    private long next;

    Cursor(History history, Partition partition, int id, String name) {
        this.history = history;
        this.partition = partition;
        this.id = id;
        this.name = name;
    }

    /** The offset after the last one read. */
    public long next() {
        return next;
    }

    /** The consumer moved on purpose. */
    public void seek(long offset) {
        next = offset;
        latestBySender.clear();
    }

    public void read(long offset, int value) {
        Read read = new Read(name, partition.name(), offset, value, history.nowMs());
        if (advanceTo(offset, read) && history.observe(partition, id, read)) {
            checkOrder(read);
        }
    }

    /** The record at this offset is not what anybody wrote. */
    public void readDamaged(long offset, String how) {
        Note note = note("found offset " + offset + " damaged (" + how + ")");
        advanceTo(offset, note);
        history.report(Kind.DAMAGED, partition, List.of(note));
    }

    /** The consumer has all that the log holds, and nobody is writing: whatever was read further on has vanished. */
    public void reachedEnd() {
        partition
                .firstRead(partition.firstReadOffset(next, Long.MAX_VALUE))
                .ifPresent(earlier -> history.report(
                        Kind.VANISHED, partition, List.of(earlier, note("found the log's end at offset " + next))));
    }

    /** Whether the offset is one that a log can have. */
    private boolean advanceTo(long offset, Operation step) {
        if (offset < next) {
            history.report(Kind.WENT_BACK, partition, List.of(note("stood at offset " + next), step));
            latestBySender.clear();
        } else if (offset > next) {
            history.checkGap(new Gap(partition, next, offset, List.of(note("stood at offset " + next), step)));
        }
        next = Math.max(0, offset + 1);
        return offset >= 0;
    }

    private void checkOrder(Read read) {
        Values values = history.values();
        Sender sender = values.sender(read.value());
        if (!sender.isOrdered() || values.outcome(read.value()) == Outcome.UNKNOWN) {
            return;
        }
        Read latest = latestBySender.put(sender, read);
        if (latest != null && latest.value() > read.value()) {
            history.reportOnce(
                    Kind.REORDERED,
                    read.value(),
                    List.of(values.write(read.value()), values.write(latest.value()), latest, read));
        }
    }

    private Note note(String text) {
        return new Note(name, text, history.nowMs());
    }

    /** Offsets that a consumer passed over. */
    record Gap(Partition partition, long start, long end, List<Operation> evidence) {}
}
