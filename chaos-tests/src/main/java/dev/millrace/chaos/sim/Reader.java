package dev.millrace.chaos.sim;

import dev.millrace.broker.Fetched;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.chaos.history.Cursor;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A consumer that follows one partition from its start, through any broker, and tells the history what it is shown. It
 * reads from a deposed leader as readily as from the true one.
 */
final class Reader {
    private static final long TICK_MS = 50;
    private static final long WAIT_MS = 500;
    private static final long TIMEOUT_MS = 3_000;
    private static final int FETCH_BYTES_MAX = 256 << 10;

    private final SimulatedCluster cluster;
    private final Simulation simulation;
    private final PartitionId partition;
    private final Ledger.Account account;
    private final Cursor cursor;
    private final List<Placed> log = new ArrayList<>();
    private @Nullable Connection connection;
    /** Where it began, and the offset after what it has read. */
    private long start;

    private long end;
    private long lastNewsMs;
    private boolean stopped;

    Reader(SimulatedCluster cluster, PartitionId partition) {
        this.cluster = cluster;
        this.simulation = cluster.simulation();
        this.partition = partition;
        this.account = cluster.ledger().account(partition);
        this.cursor = account.partition.cursor("a raw reader");
        simulation.schedule(0, this::tick);
    }

    /** The offset after what it has read. */
    long end() {
        return end;
    }

    List<Placed> log() {
        return List.copyOf(log);
    }

    /** Goes back to a random earlier batch, which has probably left the cache. */
    void rewind() {
        keep(simulation.random().nextInt(log.size() + 1));
    }

    /** Begins again, as a new reader of a compacted log would. */
    void startOver() {
        keep(0);
    }

    private void keep(int batches) {
        log.subList(batches, log.size()).clear();
        end = log.isEmpty() ? start : log.get(log.size() - 1).end();
        cursor.seek(end);
        connection = null;
    }

    /** Tells the history that the log ends here. */
    void reachedEnd() {
        cursor.reachedEnd();
    }

    void stop() {
        stopped = true;
        connection = null;
    }

    private void tick() {
        if (stopped) {
            return;
        }
        if (connection == null || connection.isBroken() || simulation.nowMs() - lastNewsMs > TIMEOUT_MS) {
            cluster.anyBroker().ifPresent(this::connect);
        }
        simulation.schedule(TICK_MS, this::tick);
    }

    private void connect(SimulatedNode node) {
        Connection open = cluster.leads(node, partition) ? Connection.direct(node) : Connection.routed(node);
        connection = open;
        lastNewsMs = simulation.nowMs();
        open.loop().execute(() -> poll(open, open.logs().subscribe()));
    }

    private void poll(Connection via, Subscription subscription) {
        if (!via.equals(connection)) {
            subscription.close();
            return;
        }
        int maxBytes = simulation.random().nextInt(1, FETCH_BYTES_MAX);
        subscription.seek(partition, Logs.ANY_LEADER_EPOCH, end(), maxBytes);
        subscription.poll(1, maxBytes, WAIT_MS, answers -> {
            for (Fetched fetched : answers) {
                if (via.equals(connection)) {
                    take(via, fetched);
                }
                fetched.batches().release();
            }
            via.loop().execute(() -> poll(via, subscription));
        });
    }

    private void take(Connection via, Fetched fetched) {
        lastNewsMs = simulation.nowMs();
        if (fetched.failure() != null) {
            connection = null;
            if (fetched.failure().code() == ErrorCode.OFFSET_OUT_OF_RANGE && account.mayStartAbove(0)) {
                moveToStart(via);
            }
        }
        for (Placed batch : Placed.parse(fetched.batches())) {
            if (!follows(batch) && account.isLossy()) {
                keep(0);
                return;
            } else if (!follows(batch) || batch.end() > fetched.highWatermark()) {
                throw new AssertionError("a reader of " + partition + " at offset " + end() + " was given " + batch
                        + " under a high watermark of " + fetched.highWatermark());
            }
            for (Shown record : batch.records()) {
                if (record.offset() >= end) {
                    account.read(cursor, record);
                }
            }
            log.add(batch);
            passTo(batch.end());
        }
        if (account.mayBeCompacted()) {
            passTo(fetched.nextOffset());
        }
    }

    /** A start may lie inside a batch, and the replicas of a compacted log are cut into batches differently. */
    private boolean follows(Placed batch) {
        return batch.baseOffset() == end
                || (batch.end() > end && (account.mayBeCompacted() || (batch.baseOffset() < end && end == start)));
    }

    private void passTo(long offset) {
        end = Math.max(end, offset);
        cursor.passTo(end);
    }

    private void moveToStart(Connection via) {
        via.logs().findOffset(partition, Logs.ANY_LEADER_EPOCH, Logs.EARLIEST, found -> {
            if (found.isOk() && !stopped && (found.value().offset() > end || account.isLossy())) {
                start = found.value().offset();
                keep(0);
            }
        });
    }
}
