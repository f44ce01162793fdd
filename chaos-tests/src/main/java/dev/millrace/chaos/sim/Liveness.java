package dev.millrace.chaos.sim;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Heals all but a minority, which it leaves broken for good, and requires progress all the same. A node that is hurt
 * counts towards that minority, since nothing can be asked of it.
 */
final class Liveness {
    private static final Logger LOG = LoggerFactory.getLogger(Liveness.class);
    private static final long FOR_GOOD_MS = 3_600_000;

    private enum Breakage {
        DEAD(Fault.POWER_CUT),
        FROZEN(Fault.PAUSE),
        CUT_OFF(Fault.ISOLATION),
        STRANDED(Fault.STRANDING),
        DEAF(Fault.ONE_WAY_PARTITION),
        MUTE(Fault.ONE_WAY_PARTITION),
        STALLED(Fault.DISK_STALL),
        FULL(Fault.DISK_FULL);

        final Fault fault;

        Breakage(Fault fault) {
            this.fault = fault;
        }
    }

    private final SimulatedCluster cluster;
    private final Simulation simulation;
    private final RandomGenerator random;
    private final Plan plan;
    private final Injector injector;
    private final Tolerance tolerance;
    private final Map<SimulatedNode, Breakage> broken = new LinkedHashMap<>();
    /** The ids of those that are broken or hurt. */
    private final Set<Integer> excused = new TreeSet<>();

    Liveness(SimulatedCluster cluster, Plan plan, Injector injector, Tolerance tolerance) {
        this.cluster = cluster;
        this.simulation = cluster.simulation();
        this.random = simulation.random();
        this.plan = plan;
        this.injector = injector;
        this.tolerance = tolerance;
    }

    void check(Load load, Set<Fault> allowed) {
        injector.mendAll();
        tolerance.hurt().ifPresent(node -> excused.add(node.id()));
        List<SimulatedNode> nodes = List.copyOf(cluster.nodes());
        for (int tries = 3; tries > 0; tries--) {
            SimulatedNode any = Nemesis.pick(nodes, random);
            SimulatedNode node = random.nextInt(3) == 0 ? cluster.controller().orElse(any) : any;
            Breakage how = Nemesis.pick(List.of(Breakage.values()), random);
            if (allowed.contains(how.fault) && canSpare(node) && tolerance.admit(how.fault.loss, node)) {
                leaveBroken(node, how);
            }
        }
        List<Boolean> created = new ArrayList<>();
        if (!excused.containsAll(plan.shape().brokers())) {
            load.operator().createTopic(() -> created.add(true));
            await("a topic to be created", () -> !created.isEmpty());
        }
        List<PartitionId> served =
                load.partitions().stream().filter(this::mustBeServed).toList();
        // A change of settings may still be on its way, and raise a partition's minimum.
        load.awaitProgress(served, this::mustBeServed, this::await);
        if (!broken.isEmpty() && load.awaitCommits(this::mustBeServed, this::await)) {
            cluster.tally().add(RarePath.COMMITS_WITH_NODES_BROKEN, 1);
        }
        if (!broken.isEmpty() && !served.isEmpty()) {
            cluster.tally().add(RarePath.PROGRESS_WITH_NODES_BROKEN, 1);
        }
    }

    /** Whether a majority of the voters is left without it, and no more brokers are excused than copies allow. */
    private boolean canSpare(SimulatedNode node) {
        Set<Integer> without = new TreeSet<>(excused);
        without.add(node.id());
        List<Integer> voters = plan.shape().voters();
        return !broken.containsKey(node)
                && 2 * voters.stream().filter(without::contains).count() < voters.size()
                && plan.shape().brokers().stream().filter(without::contains).count() < plan.copies();
    }

    /** Fewer brokers are excused than held each record, so it only takes enough replicas for a new one. */
    private boolean mustBeServed(PartitionId partition) {
        Topic topic = Objects.requireNonNull(cluster.committedImage().topic(partition.topicId()));
        PartitionState state = topic.partitions().get(partition.index());
        List<Integer> replicas = state.replicas();
        return replicas.stream().filter(id -> !excused.contains(id)).count()
                        >= topic.settings().minInSyncReplicas(replicas.size())
                && (topic.settings().allowsUncleanElection() || !awaitsItsUncleanLeader(state));
    }

    /** An unclean election leaves one copy of the log, and may have chosen a node that is now broken. */
    private boolean awaitsItsUncleanLeader(PartitionState state) {
        return state.leader() == PartitionState.NO_LEADER
                && state.uncleanEpoch() == state.leaderEpoch() - 1
                && state.uncleanEpoch() >= 0
                && excused.containsAll(state.eligible())
                && excused.containsAll(state.doubtful());
    }

    private void leaveBroken(SimulatedNode node, Breakage how) {
        LOG.info("At {} ms: {} is {} for good", simulation.nowMs(), node, how);
        broken.put(node, how);
        excused.add(node.id());
        Machine machine = node.machine();
        switch (how) {
            case DEAD -> machine.cutPower();
            case FROZEN -> machine.pause(FOR_GOOD_MS);
            case CUT_OFF -> cluster.nodes().forEach(other -> simulation.partition(machine, other.machine()));
            case STRANDED -> injector.strand(machine);
            case DEAF -> cluster.nodes().forEach(other -> simulation.partitionOneWay(other.machine(), machine));
            case MUTE -> cluster.nodes().forEach(other -> simulation.partitionOneWay(machine, other.machine()));
            case STALLED -> machine.stallDisk(FOR_GOOD_MS);
            case FULL -> injector.disks().fill(machine);
        }
    }

    private void await(String what, BooleanSupplier condition) {
        cluster.await(what + ", with " + broken + " and nodes " + excused + " excused", () -> {
            for (SimulatedNode node : cluster.nodes()) {
                if (!broken.containsKey(node) && node.needsRestart()) {
                    injector.restart(node);
                }
            }
            return condition.getAsBoolean();
        });
    }
}
