package dev.millrace.storage.cleaner;

import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import dev.millrace.storage.Cleaning;
import java.io.IOException;
import java.util.List;

/** The second half of a pass, for one group of segments: copies what the survey has not marked. On the worker. */
final class Sifting {
    private final Cleaning cleaning;
    private final Cleaning.Rewrite rewrite;
    private final List<Surveyed> group;
    private final TombstoneRule rule;
    private final Marks marks;
    private final Workshop workshop;

    private int current;
    private long offset;
    private long number;
    private long recordNumber;

    private long superseded;
    private long tombstones;
    private long keyless;

    Sifting(Cleaning cleaning, List<Surveyed> group, TombstoneRule rule, Marks marks, Workshop workshop) {
        this.cleaning = cleaning;
        this.rewrite = cleaning.rewrite(group.stream().map(Surveyed::summary).toList());
        this.group = group;
        this.rule = rule;
        this.marks = marks;
        this.workshop = workshop;
        enter(0);
    }

    /** Takes a step, and says whether the rewrite is finished. */
    boolean advance() throws IOException {
        while (!workshop.effort().isSpent()) {
            if (offset < group.get(current).summary().endOffset()) {
                if (marks.load(number)) {
                    copy(workshop.cursor().read(cleaning, group.get(current).summary(), offset));
                }
            } else if (current + 1 < group.size()) {
                enter(current + 1);
            } else {
                workshop.cursor().close(); // An open file would keep its room after the swap.
                rewrite.finish();
                return true;
            }
        }
        return false;
    }

    Cleaning.Rewrite rewrite() {
        return rewrite;
    }

    long endOffset() {
        return group.get(group.size() - 1).summary().endOffset();
    }

    Gain gain() {
        long inputBytes =
                group.stream().mapToLong(each -> each.summary().lengthBytes()).sum();
        return new Gain(group.size(), inputBytes, rewrite.sizeBytes(), superseded, tombstones, keyless);
    }

    private void enter(int index) {
        current = index;
        offset = group.get(index).firstOffset();
        number = group.get(index).firstNumber();
    }

    private void copy(Batch batch) throws IOException {
        Batch kept = marks.touch(number, batch.recordCount()) ? filter(batch) : batch;
        if (!kept.isEmpty() || kept.isControl() || cleaning.isRemembered(kept)) {
            rewrite.append(kept);
            workshop.effort().onWritten(kept.sizeBytes());
        }
        offset = batch.endOffset();
        number = marks.after(number, batch.recordCount());
    }

    private Batch filter(Batch batch) {
        long horizonMs = marks.has(number) ? rule.newHorizonMs() : Batch.NO_DELETE_HORIZON;
        boolean tombstonesGo = rule.mayGo(batch);
        recordNumber = number;
        return workshop.filter().filter(batch, horizonMs, record -> stays(record, tombstonesGo));
    }

    private boolean stays(RecordCursor record, boolean tombstonesGo) {
        if (!marks.has(++recordNumber)) {
            return true;
        }
        if (!record.hasKey()) {
            keyless++;
        } else if (tombstonesGo && record.isTombstone()) {
            tombstones++;
        } else {
            superseded++;
        }
        return false;
    }
}
