package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Operation.Note;
import dev.millrace.chaos.history.Operation.Read;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** One consumer's way through one partition. Gaps between offsets are allowed, if no record has to lie in them. */
public final class Cursor {
    private final History history;
    private final Partition partition;
    private final int id;
    private final String name;
    private final IdentityHashMap<Sender, Read> latestBySender = new IdentityHashMap<>();
    private final boolean atRest;
    /** By its offset, each tombstone that undoes a value which the consumer holds, with the read of that value. */
    private final SortedMap<Long, Read> owedTombstones = new TreeMap<>();

    private long next;
    private long soughtMs;
    private boolean seeksStart;

    Cursor(History history, Partition partition, int id, String name, boolean atRest) {
        this.history = history;
        this.partition = partition;
        this.id = id;
        this.name = name;
        this.atRest = atRest;
        this.soughtMs = history.nowMs();
    }

    /** The offset after the last one read. */
    public long next() {
        return next;
    }

    /** The consumer moved on purpose. */
    public void seek(long offset) {
        next = offset;
        seeksStart = false;
        soughtMs = history.nowMs();
        latestBySender.clear();
        owedTombstones.clear();
    }

    /** The consumer moved to wherever the log starts, which {@link Retention} will know of before any record comes. */
    public void seekToStart() {
        seek(0);
        seeksStart = true;
    }

    public void read(long offset, int value) {
        Read read = new Read(name, partition.name(), offset, value, history.nowMs());
        if (advanceTo(offset, read) && history.observe(partition, id, read)) {
            checkOrder(read);
            partition.compaction().ifPresent(compaction -> noteOwedTombstone(compaction, read));
        }
    }

    /** The consumer was shown that there are no more records below this offset. */
    public void passTo(long offset) {
        arriveAtStart(offset);
        if (offset > next) {
            pass(offset, note("was moved on to offset " + offset));
            next = offset;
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
        arriveAtStart(offset);
        if (offset < next) {
            history.report(Kind.WENT_BACK, partition, List.of(note("stood at offset " + next), step));
            latestBySender.clear();
        } else if (offset > next) {
            pass(offset, step);
        }
        next = Math.max(0, offset + 1);
        return offset >= 0;
    }

    private void arriveAtStart(long firstShown) {
        if (seeksStart) {
            next = Math.max(0, Math.min(firstShown, partition.retention().allowedStart()));
            seeksStart = false;
        }
    }

    private void pass(long end, Operation step) {
        history.checkGap(
                new Gap(partition, next, end, history.nowMs(), List.of(note("stood at offset " + next), step)));
        partition
                .compaction()
                .filter(compaction -> atRest || compaction.keepsTombstonesFor(history.nowMs() - soughtMs))
                .ifPresent(compaction -> checkMissedTombstones(compaction, end, step));
    }

    private void checkMissedTombstones(Compaction compaction, long end, Operation step) {
        owedTombstones.subMap(next, end).forEach((offset, stale) -> {
            int value = partition.valueAt(offset);
            if (compaction.successorOf(value, history.nowMs()) == Compaction.Successor.NONE) {
                history.reportOnce(Kind.KEY_CAME_BACK, value, List.of(stale, history.write(value), step));
            }
        });
    }

    private void noteOwedTombstone(Compaction compaction, Read read) {
        int last = compaction.lastOf(read.value());
        if (compaction.keying().isTombstone(read.value())) {
            owedTombstones.remove(history.values().offset(last));
        } else if (compaction.keying().isTombstone(last)) {
            owedTombstones.put(history.values().offset(last), read);
        }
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
    record Gap(Partition partition, long start, long end, long atMs, List<Operation> evidence) {}
}
