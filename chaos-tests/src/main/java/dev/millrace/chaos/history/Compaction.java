package dev.millrace.chaos.history;

import dev.millrace.chaos.history.Anomaly.Kind;
import java.util.ArrayList;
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

    /** Among the writes sent up to that time. */
    Successor successorOf(int value, long atMs) {
        Values values = history.values();
        Successor found = Successor.NONE;
        for (int other : valuesByKey.getOrDefault(keying.keyOf(value), List.of())) {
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
}
