package dev.millrace.chaos.sim;

import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/** One seed's cluster, clients and faults, and the checks at the end. */
public final class ChaosRun {
    private static final long FAULTS_MS = 20_000;
    private static final long LONE_WRITE_TIMEOUT_MS = 2_000;

    private final SimulatedCluster cluster;
    private final RandomGenerator random;
    private final List<PartitionId> partitions;
    private final List<Producer> producers = new ArrayList<>();
    private final List<Reader> readers = new ArrayList<>();
    private final TopicChurn churn;
    private final Nemesis nemesis;

    private ChaosRun(Simulation simulation, Shape shape) {
        this.cluster = new SimulatedCluster(simulation, shape);
        this.random = simulation.random();
        boolean synced = shape.brokers().size() == 1 || random.nextInt(5) > 0;
        this.partitions = cluster.createTopic(new NewTopic(
                "orders",
                random.nextInt(1, 4),
                NewTopic.DEFAULT,
                List.of(),
                Map.of(
                        "segment.bytes",
                        Integer.toString(Shape.SEGMENT_BYTES),
                        "durability",
                        synced ? "synced" : "replicated")));
        this.churn = new TopicChurn(cluster);
        this.nemesis = new Nemesis(cluster, synced);
    }

    /** Runs the seed to its end. A broken guarantee is an {@link AssertionError} that says how to replay it. */
    public static ChaosRun of(long seed) {
        Simulation simulation = new Simulation(seed);
        Shape shape = Shape.random(simulation.random());
        try {
            ChaosRun run = new ChaosRun(simulation, shape);
            run.play();
            return run;
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "replay with -Dchaos.seed=" + seed + "; at " + simulation.nowMs() + " ms in " + shape + ": " + e,
                    e);
        }
    }

    public SimulatedCluster cluster() {
        return cluster;
    }

    /** How often each fault took effect. */
    public Map<Fault, Integer> faults() {
        return nemesis.fired();
    }

    private void play() {
        for (PartitionId partition : partitions) {
            addProducer(partition);
            readers.add(new Reader(cluster, partition));
        }
        long endMs = cluster.simulation().nowMs() + FAULTS_MS;
        while (cluster.simulation().nowMs() < endMs) {
            nemesis.step();
            actAsClients();
        }
        nemesis.retire();
        cluster.healAndSettle();
        producers.forEach(Producer::finish);
        readers.forEach(Reader::stop);
        // Calls that clients have given up on may be under way until they time out.
        cluster.simulation().runFor(5_000);
        cluster.verify();
        churn.check();
    }

    private void actAsClients() {
        int index = random.nextInt(partitions.size());
        int dice = random.nextInt(500);
        if (dice == 0) {
            addProducer(partitions.get(index));
        } else if (dice < 5) {
            readers.get(index).rewind();
        } else if (dice < 15) {
            churn.createOrDelete();
        } else if (dice < 150) {
            cluster.anyBroker().ifPresent(node -> writeOnce(node, partitions.get(index)));
        }
    }

    private void addProducer(PartitionId partition) {
        producers.add(new Producer(
                cluster, partition, random.nextBoolean() ? Producer.Route.DIRECT : Producer.Route.FORWARDED));
    }

    /** With no producer id and no retry, so that a refusal is final. */
    private void writeOnce(SimulatedNode node, PartitionId partition) {
        Connection via = random.nextBoolean() ? Connection.direct(node) : Connection.routed(node);
        via.append(cluster.history().newWrite(partition, 1, 50), LONE_WRITE_TIMEOUT_MS, outcome -> {});
    }
}
