package dev.millrace.coordinator.table;

import dev.millrace.broker.InternalLogs.Replica;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import org.jspecify.annotations.Nullable;

/** One replica of an internal topic: it is applied whatever its role, and has a table while it leads and all is applied. */
final class TableReplica {
    /** Commits gather for this long, so that a busy partition costs few hand-offs to the worker. */
    private static final long LINGER_MS = 20;

    static final Failure DEPOSED =
            ErrorCode.NOT_COORDINATOR.because("this broker does not lead the coordinator's partition");

    private final TableParts parts;
    private final PartitionId id;
    private final Shelf shelf;
    private final Table.Listener listener;
    private final Replica replica;
    private final Applier applier;
    private Setback setback;
    private int ledEpoch = Replica.NOT_LEADER;
    private @Nullable LedTable table;

    /** The last table of this leader epoch that has ended, and why. Its appends may still be on their way. */
    private @Nullable LedTable previous;

    private @Nullable Failure whyEnded;
    private boolean lingering;
    private boolean reviewRequested;
    private boolean gone;

    TableReplica(TableParts parts, String topic, PartitionId id, Replica replica, Table.Listener listener) {
        this.parts = parts;
        this.id = id;
        this.shelf = new Shelf(topic, id);
        this.listener = listener;
        this.replica = replica;
        this.applier = new Applier(parts, topic, id, shelf, replica, this::applied);
        this.setback = new Setback(parts.loop());
    }

    /** Only takes note. */
    void changed() {
        applier.logChanged();
        if (replica.ledEpoch() == ledEpoch && (table != null || ledEpoch == Replica.NOT_LEADER)) {
            reviewLater();
        } else {
            reviewSoon();
        }
    }

    /** Only takes note. */
    void leave() {
        gone = true;
        applier.stop();
        reviewSoon();
    }

    void storeChanged() {
        applier.startOver();
        review();
    }

    boolean isOpen() {
        return table != null;
    }

    boolean isLoading() {
        return table == null && replica.ledEpoch() != Replica.NOT_LEADER;
    }

    long unappliedOffsets() {
        return Math.max(replica.highWatermark() - applier.end(), 0);
    }

    Failure whyNoTable() {
        if (replica.ledEpoch() == Replica.NOT_LEADER) {
            return DEPOSED;
        }
        Failure obstacle = parts.store().whyDown();
        if (obstacle != null) {
            return obstacle;
        }
        if (whyEnded != null) {
            return whyEnded;
        }
        return ErrorCode.COORDINATOR_LOADING.because("the coordinator's log ends at " + replica.end()
                + ", is known to be committed up to " + replica.highWatermark() + ", and is applied up to "
                + applier.end());
    }

    private void review() {
        int epoch = gone ? Replica.NOT_LEADER : replica.ledEpoch();
        if (epoch != ledEpoch) {
            endTable(DEPOSED);
            ledEpoch = epoch;
            setback = new Setback(parts.loop());
            previous = null;
            whyEnded = null;
        }
        Failure storeDown = parts.store().whyDown();
        if (storeDown != null) {
            endTable(storeDown);
        } else if (!gone) {
            applier.catchUp();
            openIfReady();
        }
    }

    private void applied() {
        if (table != null && replica.ledEpoch() == ledEpoch) {
            table.stored(applier.end());
        }
        changed();
    }

    private void openIfReady() {
        if (table != null || ledEpoch == Replica.NOT_LEADER || !applier.hasAll()) {
            return;
        }
        if (setback.waitMs() > 0 || (previous != null && !previous.isQuiet())) {
            reviewLater();
            return;
        }
        previous = null;
        whyEnded = null;
        table = new LedTable(parts, shelf, replica, setback, this::ended);
        listener.opened(id, table);
    }

    private void endTable(Failure why) {
        if (table != null) {
            table.end(why);
        }
    }

    private void ended(Failure why) {
        previous = table;
        table = null;
        whyEnded = why;
        setback.tableEnded();
        reviewSoon();
        listener.ended(id, why);
    }

    private void reviewSoon() {
        if (!reviewRequested) {
            reviewRequested = true;
            parts.loop().execute(() -> {
                reviewRequested = false;
                review();
            });
        }
    }

    private void reviewLater() {
        if (!lingering) {
            lingering = true;
            parts.loop().schedule(LINGER_MS, () -> {
                lingering = false;
                review();
            });
        }
    }
}
