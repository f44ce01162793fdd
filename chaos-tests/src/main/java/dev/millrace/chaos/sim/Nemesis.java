package dev.millrace.chaos.sim;

import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Decides when faults strike and whom, so that they overlap, and when they are undone. */
final class Nemesis {
    private static final long STEP_MS = 20;
    private static final int STEPS_BETWEEN_AMBUSHES = 12;

    private final SimulatedCluster cluster;
    private final Simulation simulation;
    private final RandomGenerator random;
    private final List<SimulatedNode> nodes;
    private final Injector injector;
    private final Tolerance tolerance;
    /** Each run leaves some kinds out, so that the others come often enough to meet. */
    private final List<Fault> repertoire = new ArrayList<>();

    private final int meanMsBetweenFaults;
    private final int meanMsToRepair;

    /** It takes longer to come back, so that others have to do without it. */
    private final SimulatedNode slowToReturn;

    Nemesis(SimulatedCluster cluster, Injector injector, Tolerance tolerance, Set<Fault> allowed) {
        this.cluster = cluster;
        this.simulation = cluster.simulation();
        this.random = simulation.random();
        this.nodes = List.copyOf(cluster.nodes());
        this.injector = injector;
        this.tolerance = tolerance;
        this.meanMsBetweenFaults = 300 << random.nextInt(3);
        this.meanMsToRepair = 100 << random.nextInt(6);
        this.slowToReturn = pick(nodes, random);
        for (int i = random.nextInt(3, 16); i > 0; i--) {
            repertoire.add(pick(List.copyOf(EnumSet.copyOf(allowed)), random));
        }
    }

    static <T> T pick(List<T> choices, RandomGenerator random) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Lets a little time pass, and perhaps repairs something or breaks something. */
    void step() {
        if (random.nextInt(STEPS_BETWEEN_AMBUSHES) == 0) {
            awaitSwap().ifPresent(this::strikeInSwap);
        }
        boolean inChange = awaitMoment();
        repair();
        if (inChange || happensEvery(meanMsBetweenFaults)) {
            strike(pickVictim());
        }
    }

    private void strike(SimulatedNode victim) {
        Fault fault = pick(repertoire, random);
        if (victim.isUp() && tolerance.admit(fault.loss, victim)) {
            injector.inject(fault, victim);
        }
    }

    /** Stops as soon as a node has put compacted segments in place, which it has yet to make durable. */
    private Optional<SimulatedNode> awaitSwap() {
        double[] before = nodes.stream().mapToDouble(SimulatedNode::swapCount).toArray();
        IntPredicate hasSwapped = index -> nodes.get(index).swapCount() > before[index];
        simulation.tryRunUntil(() -> IntStream.range(0, nodes.size()).anyMatch(hasSwapped), STEP_MS);
        return IntStream.range(0, nodes.size())
                .filter(hasSwapped)
                .mapToObj(nodes::get)
                .findFirst();
    }

    private void strikeInSwap(SimulatedNode node) {
        boolean wasUp = node.isUp();
        strike(node);
        cluster.tally().add(RarePath.CRASH_DURING_A_SWAP, wasUp && !node.isUp() ? 1 : 0);
    }

    private void repair() {
        for (SimulatedNode node : nodes) {
            if (node.needsRestart() && happensEvery(node.equals(slowToReturn) ? 4L * meanMsToRepair : meanMsToRepair)) {
                injector.restart(node);
            }
        }
        if (happensEvery(2L * meanMsToRepair)) {
            injector.healNetwork();
        }
        if (happensEvery(1_000 + 2L * meanMsToRepair)) {
            injector.mendDisksAndClocks();
        }
        if (tolerance.hurt().filter(node -> !injector.hasTrapped(node)).isPresent() && cluster.isSettled()) {
            tolerance.sawClusterWhole();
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
        List<SimulatedNode> loneLeaders = cluster.ledger().partitions().stream()
                .map(cluster.image()::partition)
                .filter(state -> state != null
                        && state.isr().equals(List.of(state.leader()))
                        && state.replicas().size() > 1)
                .map(state -> cluster.node(state.leader()))
                .toList();
        if (!loneLeaders.isEmpty() && random.nextBoolean()) {
            return pick(loneLeaders, random);
        }
        SimulatedNode any = pick(nodes, random);
        return random.nextInt(4) == 0 ? cluster.controller().orElse(any) : any;
    }

    private boolean happensEvery(long meanMs) {
        return random.nextLong(meanMs) < STEP_MS;
    }
}
