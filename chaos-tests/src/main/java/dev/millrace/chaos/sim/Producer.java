package dev.millrace.chaos.sim;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.chaos.history.Sender;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * An idempotent producer for one partition. It keeps several batches in flight, and after any trouble sends all that are
 * unacknowledged again on a new connection, while the old one may still deliver its own.
 */
public final class Producer {
    /** How a client reaches a partition. */
    public enum Route {
        /** It watches the metadata, and goes to the leader. */
        DIRECT,
        /** It stays with any one broker, which forwards. */
        FORWARDED
    }

    private static final int IN_FLIGHT_MAX = 5;
    private static final long USUAL_PERIOD_MS = 10;
    private static final long TIMEOUT_MS = 3_000;

    private final SimulatedCluster cluster;
    private final Simulation simulation;
    private final PartitionId partition;
    private final Route route;
    private final long periodMs;
    private final Ledger.Account account;
    private final Sender sender;
    private final Deque<Write> unacknowledged = new ArrayDeque<>();
    private @Nullable Connection connection;
    private long producerId = Batch.NO_PRODUCER;
    private int nextSequence;
    private long lastNewsMs;
    private long lastProgressMs;
    private long longestStallMs;
    private boolean finishing;

    /** Starts to write, and goes on until {@link #finish}. */
    public Producer(SimulatedCluster cluster, PartitionId partition, Route route) {
        this(cluster, partition, route, USUAL_PERIOD_MS);
    }

    Producer(SimulatedCluster cluster, PartitionId partition, Route route, long periodMs) {
        this.periodMs = periodMs;
        this.account = cluster.ledger().account(partition);
        this.sender = account.partition.orderedSender("a raw producer");
        this.cluster = cluster;
        this.simulation = cluster.simulation();
        this.partition = partition;
        this.route = route;
        this.lastProgressMs = simulation.nowMs();
        simulation.schedule(0, this::tick);
    }

    /** Makes no more batches. */
    void stop() {
        finishing = true;
    }

    /** Makes no more batches, and waits until all that it has made are acknowledged. */
    public void finish() {
        stop();
        cluster.await("the last acknowledgement from " + partition, unacknowledged::isEmpty);
    }

    /** The longest wait from one acknowledgement to the next, or to now. */
    public long longestStallMs() {
        return Math.max(longestStallMs, unacknowledged.isEmpty() ? 0 : simulation.nowMs() - lastProgressMs);
    }

    private void tick() {
        if (finishing && unacknowledged.isEmpty()) {
            return;
        }
        if (connection == null || isUseless(connection)) {
            connect();
        }
        Connection open = connection;
        if (open != null && producerId != Batch.NO_PRODUCER && !finishing) {
            for (int burst = simulation.random().nextInt(4);
                    burst > 0 && unacknowledged.size() < IN_FLIGHT_MAX;
                    burst--) {
                send(open, newWrite());
            }
        }
        simulation.schedule(periodMs, this::tick);
    }

    private boolean isUseless(Connection open) {
        return open.isBroken()
                || simulation.nowMs() - lastNewsMs > TIMEOUT_MS
                || (route == Route.DIRECT
                        && cluster.state(partition).leader() != open.node().id());
    }

    private void connect() {
        Connection open = route == Route.DIRECT
                ? connectToLeader()
                : cluster.anyBroker().map(Connection::routed).orElse(null);
        connection = open;
        lastNewsMs = simulation.nowMs();
        if (open != null && producerId == Batch.NO_PRODUCER) {
            var admin = open.node().service().admin();
            open.loop().execute(() -> admin.newProducerId(TIMEOUT_MS, this::gotProducerId));
        } else if (open != null) {
            unacknowledged.forEach(write -> send(open, write));
        }
    }

    private @Nullable Connection connectToLeader() {
        int leader = cluster.state(partition).leader();
        return leader != PartitionState.NO_LEADER && cluster.node(leader).isUp()
                ? Connection.direct(cluster.node(leader))
                : null;
    }

    private void gotProducerId(Result<Long> answer) {
        if (answer.isOk()) {
            cluster.ledger().gotProducerId(answer.value());
            if (producerId == Batch.NO_PRODUCER) {
                producerId = answer.value();
            }
        }
    }

    private Write newWrite() {
        RandomGenerator random = simulation.random();
        Write write = new Write(account, sender, random.nextInt(1, 5), Payload.randomSize(random));
        write.stamp(producerId, nextSequence);
        nextSequence += write.recordCount();
        unacknowledged.add(write);
        return write;
    }

    private void send(Connection via, Write write) {
        via.append(write, TIMEOUT_MS, outcome -> {
            if (outcome instanceof AppendOutcome.Done) {
                acknowledged();
            } else if (via.equals(connection)) {
                startOverIfCut(outcome);
                connection = null;
            }
        });
    }

    /** After an unclean election the log may lack the batches before this one, and only a new producer id helps. */
    private void startOverIfCut(AppendOutcome outcome) {
        if (account.isLossy()
                && outcome instanceof AppendOutcome.Refused refused
                && !refused.failure().code().isRetriable()) {
            unacknowledged.clear();
            producerId = Batch.NO_PRODUCER;
            nextSequence = 0;
        }
    }

    private void acknowledged() {
        lastNewsMs = simulation.nowMs();
        while (!unacknowledged.isEmpty() && unacknowledged.element().wasAcknowledged()) {
            longestStallMs = longestStallMs();
            lastProgressMs = simulation.nowMs();
            unacknowledged.remove();
        }
    }
}
