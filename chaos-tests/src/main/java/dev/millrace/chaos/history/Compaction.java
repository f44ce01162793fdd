package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import dev.millrace.chaos.history.Cursor.Gap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Which records of a keyed partition compaction may have removed. What was once allowed stays allowed. */
public final class Compaction {
    /** What is known of the later writes of a record's key. */
    enum Successor {
        NONE,
        /** One was not refused, and nobody knows where it lies, if anywhere. */
        POSSIBLE,
        CERTAIN
    }

    private final History history;
    private final Keying keying;
    private final Map<Integer, List<Integer>> valuesByKey = new HashMap<>();
    /** The offsets that have been found absent, rightly, so that each pass of a reader need not look at them again. */
    private final BitSet mayBeGone = new BitSet();

    private boolean allowed;
    private long minLagMs = Long.MAX_VALUE;
    private long tombstoneMs = Long.MAX_VALUE;

    Compaction(History history, Keying keying) {
        this.history = history;
        this.keying = keying;
    }

    public Keying keying() {
        return keying;
    }

    /** Call before the topic is given these settings: {@code min.compaction.lag.ms} and {@code delete.retention.ms}. */
    public void allow(long newMinLagMs, long newTombstoneMs) {
        allowed = true;
        minLagMs = Math.min(minLagMs, newMinLagMs);
        tombstoneMs = Math.min(tombstoneMs, newTombstoneMs);
    }

    public boolean isAllowed() {
        return allowed;
    }

    void sent(int value) {
        valuesByKey
                .computeIfAbsent(keying.keyOf(value), key -> new ArrayList<>())
                .add(value);
    }

    /** What is wrong with this placed value's being absent at that time. */
    Optional<Kind> whyNotGone(int value, long atMs) {
        long ageMs = atMs - history.values().sentMs(value) + history.clockErrorMs();
        boolean isLast = successorOf(value, atMs) == Successor.NONE;
        if (isLast && !keying.isTombstone(value)) {
            return Optional.of(Kind.LAST_VALUE_LOST);
        } else if (isLast && ageMs < tombstoneMs) {
            return Optional.of(Kind.TOMBSTONE_GONE_EARLY);
        }
        return ageMs < minLagMs ? Optional.of(Kind.COMPACTED_EARLY) : Optional.empty();
    }

    /** Of the values with this one's key, the one that lies furthest on, as far as is known. */
    int lastOf(int value) {
        int last = value;
        for (int other : valuesWithKeyOf(value)) {
            last = history.values().offset(other) > history.values().offset(last) ? other : last;
        }
        return last;
    }

    /** Reports a record that has to lie in the gap. Answers whether that is the last word on it. */
    boolean settle(Gap gap) {
        Partition partition = gap.partition();
        boolean settled = true;
        for (int offset = mayBeGone.nextClearBit(Math.toIntExact(gap.start()));
                offset < gap.end();
                offset = mayBeGone.nextClearBit(offset + 1)) {
            int value = partition.valueAt(offset);
            Optional<Kind> wrong = value == Partition.NO_VALUE ? Optional.empty() : whyNotGone(value, gap.atMs());
            if (wrong.isPresent()) {
                history.reportInGap(wrong.get(), offset, gap);
                return true;
            }
            mayBeGone.set(offset, value != Partition.NO_VALUE && successorOf(value, gap.atMs()) != Successor.POSSIBLE);
            settled &= mayBeGone.get(offset);
        }
        return settled;
    }

    /** Among the writes sent up to that time. */
    Successor successorOf(int value, long atMs) {
        Values values = history.values();
        Successor found = Successor.NONE;
        for (int other : valuesWithKeyOf(value)) {
            if (values.sentMs(other) > atMs) {
                break;
            } else if (values.offset(other) > values.offset(value)) {
                return Successor.CERTAIN;
            } else if (values.offset(other) == Operation.NO_OFFSET && values.outcome(other) != Outcome.FAILED) {
                found = Successor.POSSIBLE;
            }
        }
        return found;
    }

    /** Whether a reader that has taken this long is sure to meet the tombstone of each value that it has read. */
    boolean keepsTombstonesFor(long readingMs) {
        return readingMs + history.clockErrorMs() < tombstoneMs;
    }

    private List<Integer> valuesWithKeyOf(int value) {
        return valuesByKey.getOrDefault(keying.keyOf(value), List.of());
    }
}
