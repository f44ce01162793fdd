package dev.millrace.chaos.sim;

import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Injects faults that overlap, undoes them at random moments, and counts those that took effect. */
final class Nemesis {
    private static final Logger LOG = LoggerFactory.getLogger(Nemesis.class);
    private static final long STEP_MS = 20;
    private static final int FILE_OPERATIONS_MAX = 60;
    private static final int PAUSE_MS_MAX = 5_000;

    private final SimulatedCluster cluster;
    private final Simulation simulation;
    private final RandomGenerator random;
    private final List<SimulatedNode> nodes;
    /** Each run leaves some kinds out, so that the others come often enough to meet. */
    private final List<Fault> repertoire = new ArrayList<>();

    private final int meanMsBetweenFaults;
    private final int meanMsToRepair;
    /** Crashes that wait for their file operation. */
    private final Map<SimulatedNode, Fault> armed = new HashMap<>();

    private final Map<Fault, Integer> fired = new EnumMap<>(Fault.class);
    private final boolean synced;
    private long pausedUntilMs;
    /** A node has crashed, and the cluster has not been whole since. */
    private boolean memoryWasLost;

    /** @param synced whether writes are synced before they are acknowledged; if not, one node crashes at a time */
    Nemesis(SimulatedCluster cluster, boolean synced) {
        this.synced = synced;
        this.cluster = cluster;
        this.simulation = cluster.simulation();
        this.random = simulation.random();
        this.nodes = List.copyOf(cluster.nodes());
        this.meanMsBetweenFaults = 400 << random.nextInt(3);
        this.meanMsToRepair = 100 << random.nextInt(6);
        for (int i = random.nextInt(3, 12); i > 0; i--) {
            repertoire.add(pick(List.of(Fault.values())));
        }
    }

    Map<Fault, Integer> fired() {
        return fired;
    }

    /** Lets a little time pass, and perhaps repairs something or breaks something. */
    void step() {
        boolean inChange = awaitMoment();
        for (SimulatedNode node : nodes) {
            countArmedCrash(node);
            if (!node.isUp() && happensEvery(meanMsToRepair)) {
                restart(node);
            }
        }
        if (happensEvery(2L * meanMsToRepair)) {
            LOG.info("At {} ms: heal", simulation.nowMs());
            simulation.heal();
        }
        memoryWasLost &= !armed.isEmpty() || !cluster.isSettled();
        if (inChange || happensEvery(meanMsBetweenFaults)) {
            SimulatedNode victim = pickVictim();
            Fault fault = pick(repertoire);
            if (victim.isUp() && isCovered(fault, victim)) {
                memoryWasLost |= fault.loss != Fault.Loss.NOTHING;
                inject(fault, victim);
            }
        }
    }

    /** Now and then it stops just as the metadata changes, which is when a fault does most harm, and says so. */
    private boolean awaitMoment() {
        long stepMs = random.nextLong(1, 2 * STEP_MS);
        if (random.nextInt(8) > 0) {
            simulation.runFor(stepMs);
            return false;
        }
        long metadataEnd = cluster.image().end();
        boolean changed = simulation.tryRunUntil(() -> cluster.image().end() != metadataEnd, stepMs);
        simulation.runFor(random.nextInt(3));
        return changed;
    }

    /** Favours the nodes on which most depends. */
    private SimulatedNode pickVictim() {
        List<SimulatedNode> loneLeaders = cluster.history().partitions().stream()
                .map(cluster::state)
                .filter(state -> state.isr().equals(List.of(state.leader()))
                        && state.replicas().size() > 1)
                .map(state -> cluster.node(state.leader()))
                .toList();
        if (!loneLeaders.isEmpty() && random.nextBoolean()) {
            return pick(loneLeaders);
        }
        return random.nextInt(4) == 0 ? cluster.controller().orElse(pick(nodes)) : pick(nodes);
    }

    /** Whether the guarantees still hold with this fault on top of the earlier ones. */
    private boolean isCovered(Fault fault, SimulatedNode victim) {
        return switch (fault.loss) {
            case NOTHING -> true;
            case ONE_MEMORY -> synced || !memoryWasLost;
            case EVERY_MEMORY -> synced;
            case ONE_DISK -> (synced || !memoryWasLost) && !fired.containsKey(fault) && hasOtherCopies(victim);
        };
    }

    private boolean hasOtherCopies(SimulatedNode node) {
        Shape shape = cluster.shape();
        return !shape.voters().equals(List.of(node.id())) && !shape.brokers().equals(List.of(node.id()));
    }

    /** Calls off the crashes that are still to come, and waits for pauses to end. */
    void retire() {
        for (SimulatedNode node : nodes) {
            countArmedCrash(node);
            node.machine().spareFileOperations();
        }
        simulation.runFor(Math.max(pausedUntilMs - simulation.nowMs(), 0));
    }

    private void inject(Fault fault, SimulatedNode victim) {
        Machine machine = victim.machine();
        Machine other = pick(nodes).machine();
        switch (fault) {
            case KILL -> crash(List.of(victim), Machine::kill);
            case KILL_ALL -> crash(nodes, Machine::kill);
            case POWER_CUT -> crash(List.of(victim), Machine::cutPower);
            case POWER_CUT_ALL -> crash(nodes, Machine::cutPower);
            case KILL_IN_FILE_OPERATION, POWER_CUT_IN_FILE_OPERATION -> {
                arm(fault, victim);
                return;
            }
            case POWER_CUT_IN_RECOVERY -> {
                crash(List.of(victim), Machine::kill);
                machine.cutPowerAtFileOperation(random.nextInt(1, 12));
                victim.start();
                machine.spareFileOperations();
                if (victim.isUp()) {
                    return;
                }
            }
            case PLANNED_STOP -> victim.stop();
            case DISK_LOSS -> crash(List.of(victim), Machine::wipeDisk);
            case DISK_STALL -> machine.stallDisk(hold());
            case PAUSE -> machine.pause(hold());
            case ISOLATION -> simulation.isolate(machine);
            case STRANDING ->
                cluster.brokers().stream()
                        .filter(broker -> !broker.isController())
                        .forEach(broker -> simulation.partition(machine, broker.machine()));
            case SPLIT -> split();
            case ONE_WAY_PARTITION -> simulation.partitionOneWay(machine, other);
            case CONNECTION_RESET -> simulation.resetConnections(machine, other);
        }
        count(fault, victim);
    }

    private void crash(List<SimulatedNode> victims, Consumer<Machine> how) {
        for (SimulatedNode victim : victims) {
            armed.remove(victim);
            how.accept(victim.machine());
        }
    }

    private void arm(Fault fault, SimulatedNode victim) {
        int operation = random.nextInt(1, FILE_OPERATIONS_MAX);
        if (fault == Fault.KILL_IN_FILE_OPERATION) {
            victim.machine().killAtFileOperation(operation);
        } else {
            victim.machine().cutPowerAtFileOperation(operation);
        }
        armed.put(victim, fault);
    }

    private void countArmedCrash(SimulatedNode node) {
        Fault fault = node.isUp() ? null : armed.remove(node);
        if (fault != null && !node.stoppedAsPlanned()) {
            count(fault, node);
        }
    }

    /** Picks the length of a pause or a stall. */
    private long hold() {
        int durationMs = random.nextInt(PAUSE_MS_MAX);
        pausedUntilMs = Math.max(pausedUntilMs, simulation.nowMs() + durationMs);
        return durationMs;
    }

    private void split() {
        List<SimulatedNode> left =
                nodes.stream().filter(node -> random.nextBoolean()).toList();
        for (SimulatedNode right : nodes) {
            if (!left.contains(right)) {
                left.forEach(node -> simulation.partition(node.machine(), right.machine()));
            }
        }
    }

    private void restart(SimulatedNode node) {
        LOG.info("At {} ms: start {}", simulation.nowMs(), node);
        node.start();
    }

    private void count(Fault fault, SimulatedNode victim) {
        LOG.info("At {} ms: {} of {}", simulation.nowMs(), fault, victim);
        fired.merge(fault, 1, Integer::sum);
    }

    private boolean happensEvery(long meanMs) {
        return random.nextLong(meanMs) < STEP_MS;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
