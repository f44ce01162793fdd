package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.GroupHistory;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One group: a few machines on which members come and go, and an operator who watches. */
final class SimulatedGroup {
    static final int LEAVING_MS_MAX = 500;

    private static final Logger LOG = LoggerFactory.getLogger(SimulatedGroup.class);
    private static final long LOOK_PERIOD_MS = 400;
    private static final int FREEZE_MS_MAX = 5_000;

    @SuppressWarnings("ImmutableEnumChecker") // A constructor has no state.
    private enum Kind {
        SDK(SdkMember::new),
        STREAM(StreamMember::new),
        HEARTBEAT(HeartbeatMember::new),
        CLASSIC(ClassicMember::new);

        final Function<Seat, Seat.Occupant> start;

        Kind(Function<Seat, Seat.Occupant> start) {
            this.start = start;
        }
    }

    private record Run(Kind kind, Seat seat, Seat.Occupant occupant) {
        @Override
        public String toString() {
            return seat.name() + " (" + kind + ") at " + seat.share().positions();
        }
    }

    private final GroupTerms terms;
    private final Simulation simulation;
    private final RandomGenerator random;
    private final Outsider outsider;
    private final List<Kind> kinds = new ArrayList<>();
    private final List<Machine> machines = new ArrayList<>();
    private final Map<Machine, Run> runs = new LinkedHashMap<>();
    private final int stepsBetweenChanges;
    private final boolean hasStaticMembers;
    private int runCount;
    private boolean watching = true;

    SimulatedGroup(SimulatedCluster cluster, GroupTopics topics, String name) {
        this.simulation = cluster.simulation();
        this.random = simulation.random();
        boolean startsAtEnd = random.nextInt(3) == 0;
        this.hasStaticMembers = random.nextInt(3) == 0;
        // A static member that misses a rebalance keeps its place but not its claims, so Kafka can give them to others.
        boolean cooperative = !hasStaticMembers && random.nextBoolean();
        var history = new GroupHistory(topics.history, name, startsAtEnd);
        this.terms = new GroupTerms(cluster, topics, name, history, startsAtEnd, cooperative);
        this.outsider = new Outsider(terms);
        this.stepsBetweenChanges = 25 << random.nextInt(3);
        for (int count = random.nextInt(1, 4); count > 0; count--) {
            kinds.add(Nemesis.pick(List.of(Kind.values()), random));
        }
        for (int count = random.nextInt(2, 4); count > 0; count--) {
            machines.add(simulation.addMachine(name + count));
        }
        machines.forEach(this::start);
        watch();
    }

    List<Machine> machines() {
        return machines;
    }

    /** The partition of the offsets topic that holds it. */
    PartitionId home() {
        return OffsetsTopic.partitionOf(terms.name(), terms.cluster().image()).value();
    }

    /** Now and then a member comes, goes or freezes, or the operator steps in. */
    void step() {
        if (random.nextInt(runs.isEmpty() ? 10 : 100) == 0) {
            outsider.setBack();
        }
        if (random.nextInt(stepsBetweenChanges) > 0) {
            return;
        }
        Machine machine = Nemesis.pick(machines, random);
        if (!runs.containsKey(machine)) {
            start(machine);
            return;
        }
        switch (random.nextInt(8)) {
            case 0, 1 -> leave(machine);
            case 2 -> machines.stream().filter(runs::containsKey).forEach(this::leave);
            case 3, 4 -> freeze(machine);
            case 5 -> crash(machine);
            default -> {
                crash(machine);
                start(machine);
            }
        }
    }

    /** Waits until the group has committed, in each partition, a record that has yet to be acknowledged. */
    void awaitCommits(List<PartitionId> partitions, BooleanSupplier isDue, BiConsumer<String, BooleanSupplier> await) {
        requireMember();
        Map<PartitionId, Long> ends = new HashMap<>();
        partitions.forEach(id -> ends.put(id, terms.topics().end(id)));
        await(
                await,
                "commit new offsets",
                () -> !isDue.getAsBoolean()
                        || partitions.stream()
                                .allMatch(id -> outsider.offset(id).orElse(0) > Objects.requireNonNull(ends.get(id))));
    }

    /** In a healed cluster to which nobody writes: waits until each partition has one owner, which has read it all. */
    void finish() {
        requireMember();
        await(
                terms.cluster()::await,
                "settle",
                () -> outsider.sawStable(runs.size())
                        && subscribedPartitions().allMatch(id -> ownerCount(id) == 1 && isFinished(id)));
        watching = false;
        machines.stream().filter(runs::containsKey).forEach(this::leave);
    }

    private void await(BiConsumer<String, BooleanSupplier> await, String what, BooleanSupplier condition) {
        try {
            await.accept("group " + terms.name() + " to " + what, condition);
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n  " + outsider + "\n  " + runs.values(), e);
        }
    }

    private Stream<PartitionId> subscribedPartitions() {
        return runs.values().stream()
                .flatMap(run -> run.seat().topics().stream())
                .distinct()
                .flatMap(topic -> terms.topics().partitionsOf(topic).stream());
    }

    private long ownerCount(PartitionId id) {
        return runs.values().stream()
                .filter(run -> run.seat().share().owned().contains(id))
                .count();
    }

    /** A member that began at the end, and has read nothing since, need not commit. */
    private boolean isFinished(PartitionId id) {
        long withNoCommit =
                terms.startsAtEnd() ? terms.history().readEnd(terms.topics().inHistory(id)) : 0;
        return outsider.offset(id).orElse(withNoCommit) >= terms.topics().end(id);
    }

    private void requireMember() {
        if (runs.isEmpty()) {
            start(machines.get(0));
        }
    }

    private void watch() {
        if (watching) {
            outsider.look();
            simulation.schedule(LOOK_PERIOD_MS, this::watch);
        }
    }

    private void start(Machine machine) {
        Kind kind = Nemesis.pick(kinds, random);
        String name = machine + "-" + ++runCount;
        boolean isStatic = hasStaticMembers && machines.indexOf(machine) % 2 == 0;
        boolean readsBoth = kind != Kind.CLASSIC && random.nextBoolean();
        LOG.info("At {} ms: {} joins, as {}{}", simulation.nowMs(), name, kind, isStatic ? " and static" : "");
        machine.restart();
        var seat = new Seat(terms, machine, name, isStatic ? machine.name() : null, readsBoth, new Share(terms, name));
        machine.run(() -> runs.put(machine, new Run(kind, seat, kind.start.apply(seat))));
    }

    private void leave(Machine machine) {
        Run run = end(machine, "leaves", RarePath.MEMBER_LEFT);
        machine.loop().execute(run.occupant()::leave);
        machine.loop().schedule(random.nextInt(LEAVING_MS_MAX), machine::kill);
    }

    private void crash(Machine machine) {
        end(machine, "crashes", RarePath.MEMBER_CRASHED);
        if (random.nextBoolean()) {
            machine.kill();
        } else {
            machine.cutPower();
        }
    }

    private void freeze(Machine machine) {
        LOG.info("At {} ms: {} freezes", simulation.nowMs(), machine);
        terms.count(RarePath.MEMBER_FROZE);
        machine.pause(random.nextInt(FREEZE_MS_MAX));
    }

    private Run end(Machine machine, String how, RarePath path) {
        Run run = Objects.requireNonNull(runs.remove(machine));
        LOG.info("At {} ms: {} {}", simulation.nowMs(), run, how);
        terms.count(path);
        return run;
    }
}
