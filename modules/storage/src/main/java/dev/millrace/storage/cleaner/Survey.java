package dev.millrace.storage.cleaner;

import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import dev.millrace.storage.Cleaning;
import dev.millrace.storage.SegmentSummary;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The first half of a pass: reads the segments and marks what is to change. It maps the keys of clean segments too, so
 * a tombstone never goes unless this very pass has seen to every value before it. On the worker.
 */
final class Survey implements Closeable {
    /**
     * What is to be done.
     *
     * @param waiting the tombstones that stay, and some that are superseded
     * @param expiredEnd the end of the last batch whose tombstones go, or 0
     */
    record Findings(
            List<Surveyed> segments,
            WaitingTombstones waiting,
            boolean hasTombstones,
            long expiredEnd,
            boolean spilled) {}

    private final Cleaning cleaning;
    private final List<SegmentSummary> segments;
    private final long start;
    private final TombstoneRule rule;
    private final Marks marks;
    private final Workshop workshop;
    private final KeyMap keys;
    private final WaitingTombstones waiting = new WaitingTombstones();
    private boolean hasTombstones;
    private long expiredEnd;

    // By segment.
    private final long[] firstNumbers;
    private final long[] records;
    private final long[] drops;
    private final boolean[] changes;

    private int current = -1;
    private long offset;
    private long number = Marks.FIRST_NUMBER;

    Survey(Cleaning cleaning, Scope scope, Marks marks, Workshop workshop) {
        this.cleaning = cleaning;
        this.segments = scope.segments();
        this.start = scope.start();
        this.rule = scope.tombstones();
        this.marks = marks;
        this.workshop = workshop;
        this.keys = new KeyMap(scope.memory(), workshop.scratch(), workshop.effort(), scope.secret(), this::drop);
        firstNumbers = new long[segments.size()];
        records = new long[segments.size()];
        drops = new long[segments.size()];
        changes = new boolean[segments.size()];
    }

    /** Takes a step, and says whether the survey is complete. */
    boolean advance() throws IOException {
        while (!workshop.effort().isSpent()) {
            if (current >= 0 && offset < segments.get(current).endOffset()) {
                note(workshop.cursor().read(cleaning, segments.get(current), offset));
            } else if (current + 1 < segments.size()) {
                enterNextSegment();
            } else {
                return keys.settle();
            }
        }
        return false;
    }

    Findings findings() {
        List<Surveyed> surveyed = IntStream.range(0, segments.size())
                .mapToObj(i -> new Surveyed(
                        segments.get(i), firstOffsetOf(i), firstNumbers[i], records[i], drops[i], changes[i]))
                .toList();
        return new Findings(surveyed, waiting, hasTombstones, expiredEnd, keys.hasOverflowed());
    }

    @Override
    public void close() throws IOException {
        keys.close();
    }

    private void enterNextSegment() {
        current++;
        offset = firstOffsetOf(current);
        number = marks.after(number, 0); // No two segments share a first number, even if one is empty.
        firstNumbers[current] = number;
    }

    private long firstOffsetOf(int segment) {
        return Math.max(start, segments.get(segment).baseOffset());
    }

    private void note(Batch batch) throws IOException {
        if (!batch.isEmpty() && !batch.isControl() && noteRecords(batch)) {
            noteTombstones(batch);
        }
        records[current] += batch.recordCount();
        offset = batch.endOffset();
        number = marks.after(number, batch.recordCount());
    }

    /** Says whether there are tombstones among them. */
    private boolean noteRecords(Batch batch) throws IOException {
        boolean tombstonesGo = rule.mayGo(batch);
        boolean anyTombstone = false;
        RecordCursor record = workshop.records();
        try {
            record.open(batch);
            for (long recordNumber = number + 1; record.next(); recordNumber++) {
                ByteBuffer key = record.key();
                if (key != null) {
                    keys.add(key, recordNumber);
                }
                if (key == null || (tombstonesGo && record.isTombstone())) {
                    drop(recordNumber);
                }
                anyTombstone |= record.isTombstone();
            }
        } finally {
            record.release();
        }
        return anyTombstone;
    }

    private void noteTombstones(Batch batch) throws IOException {
        hasTombstones = true;
        if (rule.mayGo(batch)) {
            expiredEnd = batch.endOffset();
            return;
        }
        if (rule.getsHorizon(batch)) {
            marks.add(number);
            changes[current] = true;
        }
        waiting.add(batch.endOffset(), rule.nextDueMs(batch));
    }

    private void drop(long recordNumber) throws IOException {
        marks.add(recordNumber);
        // A record's number is never a batch's, so the search finds only where it would go.
        int segment = -Arrays.binarySearch(firstNumbers, 0, current + 1, recordNumber) - 2;
        drops[segment]++;
        changes[segment] = true;
    }
}
