package dev.millrace.coordinator.shard;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.stored.Callbacks;
import dev.millrace.coordinator.stored.GroupRecords;
import dev.millrace.coordinator.stored.Pages;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.runtime.Timer;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Sweeps a shard's groups from time to time, one after another. */
final class Expiry {
    private final Shard shard;
    private final Parts parts;
    private final SweepClock clock;
    private @Nullable Timer timer;
    private @Nullable Sweep sweep;
    private boolean stopped;

    Expiry(Shard shard, Parts parts) {
        this.shard = shard;
        this.parts = parts;
        this.clock = new SweepClock(shard.table(), parts);
    }

    /** A new coordinator waits a full interval, in which clients come back. */
    void start() {
        clock.load();
        awaitNextSweep();
    }

    private void awaitNextSweep() {
        long intervalMs = parts.settings().retentionCheckIntervalMs();
        long staggerMs = parts.loop().random().nextLong(intervalMs / 10 + 1);
        after(intervalMs + staggerMs, this::sweepAll);
    }

    void stop() {
        stopped = true;
        if (timer != null) {
            timer.cancel();
        }
    }

    void written(String group, List<Entry> entries) {
        if (sweep != null) {
            sweep.written(group, entries);
        }
    }

    private void sweepAll() {
        Pages.read(
                shard.table(),
                GroupRecords.KNOWN,
                (page, next) -> sweepEach(page.iterator(), next),
                failure -> awaitNextSweep(),
                this::finish);
    }

    private void finish() {
        shard.table()
                .scan(
                        GroupRecords.KNOWN,
                        ByteString.EMPTY,
                        1,
                        Callbacks.split(failure -> {}, left -> clock.noteSweep(!left.isEmpty())));
        awaitNextSweep();
    }

    private void sweepEach(Iterator<Entry> groups, Runnable then) {
        if (!groups.hasNext()) {
            sweep = null;
            then.run();
            return;
        }
        Runnable next = () -> after(1, () -> sweepEach(groups, then));
        sweep = new Sweep(shard, parts, clock, GroupRecords.groupOf(groups.next()), next);
        sweep.start();
    }

    private void after(long delayMs, Runnable task) {
        if (!stopped) {
            timer = parts.loop().schedule(delayMs, task);
        }
    }
}
