package dev.millrace.coordinator.shard;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.stored.SweepTime;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import java.util.List;

/**
 * The time by which a shard's offsets expire. A node may start with a clock that is far ahead, so this goes on from the
 * last sweep of the coordinator before it. After a whole retention, all that it took over is due by any clock.
 */
final class SweepClock {
    /** A take-over may come this many intervals after the last sweep, and lose no time. */
    private static final int INTERVALS_BELIEVED = 2;

    private static final long NEVER = -1;

    private final Table table;
    private final Parts parts;
    private final long openedMs;
    private long inheritedMs = NEVER;
    private long storedMs = NEVER;

    SweepClock(Table table, Parts parts) {
        this.table = table;
        this.parts = parts;
        this.openedMs = parts.loop().nowMs();
    }

    /** The table answers in order, so this is done before anything that a sweep reads. */
    void load() {
        table.get(List.of(SweepTime.KEY), found -> {
            ByteString value = found.isOk() ? found.value().get(SweepTime.KEY) : null;
            if (value != null) {
                inheritedMs = SweepTime.read(value);
                storedMs = inheritedMs;
            }
        });
    }

    long nowMs() {
        long wallMs = parts.clock().earliestMs();
        long elapsedMs = parts.loop().nowMs() - openedMs;
        if (inheritedMs == NEVER || elapsedMs >= parts.settings().offsetsRetentionMs()) {
            return wallMs;
        }
        long gapMs = INTERVALS_BELIEVED * parts.settings().retentionCheckIntervalMs();
        return Math.min(wallMs, inheritedMs + gapMs + elapsedMs);
    }

    /** Stores the time for the next coordinator. A shard with no groups stores nothing. */
    void noteSweep(boolean hasGroups) {
        long nextMs = hasGroups ? Math.max(storedMs, nowMs()) : NEVER;
        if (nextMs != storedMs && table.obstacle() == null) {
            storedMs = nextMs;
            Entry entry = hasGroups ? SweepTime.toEntry(nextMs) : new Entry(SweepTime.KEY, null);
            table.write(List.of(entry), outcome -> {});
        }
    }
}
