package dev.millrace.storage.cleaner;

import java.util.ArrayList;
import java.util.List;

/**
 * When a log's tombstones next need a pass. Each waits for a time and for the removal bound, so only those count that
 * are due sooner than all before them: as a rule, the first with a deadline and the first without.
 */
final class WaitingTombstones {
    /** It takes as many reductions of {@code delete.retention.ms}. Any more wait until earlier ones have gone. */
    private static final int MAX_ENTRIES = 16;

    private record Entry(long endOffset, long dueMs) {}

    private final List<Entry> entries = new ArrayList<>();

    /** For a log of whose tombstones only the earliest time is known. */
    static WaitingTombstones anywhereAfter(long start, long dueMs) {
        var waiting = new WaitingTombstones();
        waiting.add(start + 1, dueMs);
        return waiting;
    }

    /** A batch with tombstones. They come in offset order. */
    void add(long endOffset, long dueMs) {
        if (dueMs < earliestMs() && entries.size() < MAX_ENTRIES) {
            entries.add(new Entry(endOffset, dueMs));
        }
    }

    long earliestMs() {
        return entries.isEmpty() ? Times.NEVER : entries.get(entries.size() - 1).dueMs();
    }

    long earliestMsBelow(long settledEnd) {
        long earliestMs = Times.NEVER;
        for (Entry entry : entries) {
            if (entry.endOffset() <= settledEnd) {
                earliestMs = entry.dueMs();
            }
        }
        return earliestMs;
    }
}
