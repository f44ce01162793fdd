package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.History;
import dev.millrace.chaos.history.Keying;
import dev.millrace.chaos.history.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What one keyed topic's records hold, and what its settings have ever allowed to become of them. */
final class Lifetime {
    /** Timestamps run ahead of the time of sending by up to this much, so that they are out of order. */
    private static final int TIMESTAMP_SPREAD_MS = 100;

    private final History history;
    private final Keying keying;
    private final List<Cleanup> cleanups = new ArrayList<>();
    private final List<Partition> partitions = new ArrayList<>();
    private final Map<Integer, Long> timestamps = new HashMap<>();
    private boolean appendTimes;

    Lifetime(History history, Keying keying) {
        this.history = history;
        this.keying = keying;
    }

    Keying keying() {
        return keying;
    }

    /** Call before the topic is given these settings. */
    void allow(Cleanup cleanup) {
        cleanups.add(cleanup);
        appendTimes |= cleanup.appendTime();
        partitions.forEach(partition -> allow(cleanup, partition));
    }

    void cover(Partition partition) {
        partitions.add(partition);
        partition.keyBy(keying);
        cleanups.forEach(cleanup -> allow(cleanup, partition));
    }

    boolean mayHaveAppendTimes() {
        return appendTimes;
    }

    /** Whether a log of this size may have lost its oldest records for being larger. */
    boolean allowsShrinkingTo(long bytes) {
        return cleanups.stream()
                .anyMatch(each -> each.deletes() && each.retentionBytes() >= 0 && each.retentionBytes() <= bytes);
    }

    /** A tombstone keeps the deadline that it was first given, whatever the settings are later. */
    boolean allTombstonesGoWithin(long ms) {
        return cleanups.stream().allMatch(each -> !each.compacts() || each.tombstoneMs() <= ms);
    }

    Payload payload(int value, int bodyBytes) {
        return Payload.keyed(value, bodyBytes, keying, createdMs(value));
    }

    /** A record has the time that its producer gave it, or one that a leader did, and keeps it through every rewrite. */
    void checkTimestamp(Shown record) {
        long expectedMs = timestamps.computeIfAbsent(
                record.value(), value -> appendTimes ? record.timestampMs() : createdMs(value));
        if (record.timestampMs() != expectedMs) {
            throw new AssertionError("a reader was given " + record + ", which had been stamped " + expectedMs);
        }
    }

    private long createdMs(int value) {
        return Payload.TIMESTAMP_MS + history.write(value).sentMs() + value * 37L % TIMESTAMP_SPREAD_MS;
    }

    private static void allow(Cleanup cleanup, Partition partition) {
        if (cleanup.deletes() && cleanup.retentionMs() >= 0) {
            partition.retention().allowAfter(cleanup.retentionMs());
        }
        if (cleanup.compacts()) {
            partition.compaction().orElseThrow().allow(cleanup.minLagMs(), cleanup.tombstoneMs());
        }
    }
}
