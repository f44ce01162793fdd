package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Outcome;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.storage.StoreSettings;
import io.micrometer.core.instrument.Gauge;
import java.util.EnumSet;
import java.util.Set;

/** One seed: its cluster and clients, a time of faults, a time with a minority broken, and the audit. */
public final class ChaosRun {

    private final Plan plan;
    private final Set<Fault> allowed;
    private final SimulatedCluster cluster;
    private final Simulation simulation;

    private ChaosRun(Simulation simulation, Plan plan, Set<Fault> allowed) {
        this.plan = plan;
        this.allowed = allowed;
        this.simulation = simulation;
        this.cluster = new SimulatedCluster(simulation, plan.shape());
    }

    /** Runs the seed to its end. A broken guarantee is an {@link AssertionError} that names the seed. */
    public static ChaosRun of(long seed) {
        return of(seed, EnumSet.allOf(Fault.class));
    }

    /** With only these kinds of fault, which makes it another run. */
    public static ChaosRun of(long seed, Set<Fault> allowed) {
        Simulation simulation = new Simulation(seed);
        Plan plan = Plan.random(simulation.random());
        try {
            ChaosRun run = new ChaosRun(simulation, plan, allowed);
            run.play();
            return run;
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "seed " + seed + " failed at " + simulation.nowMs() + " ms: " + e + "\nin " + plan, e);
        }
    }

    public SimulatedCluster cluster() {
        return cluster;
    }

    public Tally tally() {
        return cluster.tally();
    }

    /** The same for the same seed and code, in any JVM. */
    public long digest() {
        return simulation.digest();
    }

    private void play() {
        if (simulation.random().nextBoolean()) {
            simulation.resetStaleConnections();
        }
        var load = new Load(cluster, plan);
        var injector = new Injector(cluster, load.machines());
        var tolerance = new Tolerance(plan);
        var nemesis = new Nemesis(cluster, injector, tolerance, allowed);
        for (long endMs = simulation.nowMs() + plan.faultsMs(); simulation.nowMs() < endMs; ) {
            nemesis.step();
            load.step();
        }
        load.stopAdministering();
        new Liveness(cluster, plan, injector, tolerance).check(load, allowed);

        injector.mendAll();
        cluster.healAndSettle();
        cluster.underSupervision(() -> {
            load.awaitProgress(load.partitions(), partition -> true, cluster::await);
            load.finish();
        });
        tolerance.damaged().ifPresent(this::letFindDamage);
        cluster.underSupervision(
                () -> cluster.ledger().keyedAccounts().forEach(account -> new Reclaiming(cluster, account).check()));
        countPaths();
        cluster.healAndSettle();
        load.operator().check();
        cluster.verify();
    }

    /** A node finds damage in most files only when it starts, and in segments by its scrub. */
    private void letFindDamage(SimulatedNode node) {
        node.start();
        cluster.healAndSettle();
        if (node.isBroker()) {
            StoreSettings store = plan.shape().store();
            long passMs = 2 * 1000 * node.machine().diskUsedBytes() / store.scrubBytesPerSecond();
            simulation.runFor(store.checkpointIntervalMs() + passMs);
            Gauge open = node.meters().get("millrace.storage.damage.open").gauge();
            cluster.await(node + " to repair its segments", () -> open.value() == 0);
        }
    }

    private void countPaths() {
        tally().add(RarePath.REFUSED_WRITE, cluster.history().count(Outcome.FAILED));
        tally().add(RarePath.WRITE_OF_UNKNOWN_OUTCOME, cluster.history().count(Outcome.UNKNOWN));
        for (SimulatedNode node : cluster.brokers()) {
            var journal = node.meters().get("millrace.storage.written").tag("to", "journal");
            tally().add(
                            RarePath.JOURNAL_WRAP,
                            (long) journal.counter().count()
                                    / plan.shape().store().journalBytes());
            tally().add(
                            RarePath.SEGMENT_ROLL,
                            node.machine().files().stream()
                                    .filter(file -> file.toString().endsWith(".log"))
                                    .filter(file -> node.machine().fileBytes(file) > Shape.SEGMENT_BYTES * 9L / 10)
                                    .count());
        }
    }
}
