package dev.millrace.chaos.sim;

import dev.millrace.runtime.sim.InjectedError;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes each kind of fault happen, undoes what lasts, and counts the faults that took effect. */
final class Injector {
    private static final Logger LOG = LoggerFactory.getLogger(Injector.class);
    private static final int FILE_OPERATIONS_MAX = 60;
    private static final int RECOVERY_OPERATIONS_MAX = 20;
    private static final int HOLD_MS_MAX = 5_000;
    private static final long TWO_DAYS_MS = 48 * 3_600_000L;

    private final SimulatedCluster cluster;
    private final Simulation simulation;
    private final RandomGenerator random;
    private final List<SimulatedNode> nodes;
    private final List<Machine> clients;
    private final List<Machine> machines = new ArrayList<>();
    private final DiskFaults disks;
    /** Nodes that may yet be ended by a fault that waits for its file operation. */
    private final Set<SimulatedNode> trapped = new HashSet<>();

    Injector(SimulatedCluster cluster, List<Machine> clients) {
        this.cluster = cluster;
        this.simulation = cluster.simulation();
        this.random = simulation.random();
        this.nodes = List.copyOf(cluster.nodes());
        this.clients = clients;
        this.disks = new DiskFaults(simulation);
        nodes.forEach(node -> machines.add(node.machine()));
        machines.addAll(clients);
    }

    DiskFaults disks() {
        return disks;
    }

    boolean hasTrapped(SimulatedNode node) {
        return trapped.contains(node);
    }

    /** The victim is up. */
    void inject(Fault fault, SimulatedNode victim) {
        Machine machine = victim.machine();
        if (fault == Fault.FAILED_SYNC || fault.loss == Fault.Loss.SOME_FILES || fault.loss == Fault.Loss.ONE_DISK) {
            machine.allowStopOn(InjectedError.class);
        }
        switch (fault) {
            case KILL_IN_FILE_OPERATION, POWER_CUT_IN_FILE_OPERATION, POWER_CUT_IN_RECOVERY, FAILED_SYNC ->
                setTrap(fault, victim);
            case BIT_FLIP, BIT_FLIP_WHILE_DOWN, BAD_SECTOR, SHORT_FILE, MISSING_FILE -> damage(fault, machine);
            case STORE_DAMAGE -> {
                if (machine.damageStores()) {
                    count(fault, machine);
                }
            }
            default -> {
                count(fault, machine);
                strike(fault, victim);
            }
        }
    }

    void restart(SimulatedNode node) {
        LOG.info("At {} ms: start {}", simulation.nowMs(), node);
        trapped.remove(node);
        node.machine().spareNextSync();
        node.revive();
    }

    void healNetwork() {
        LOG.info("At {} ms: heal the network", simulation.nowMs());
        simulation.heal();
    }

    void mendDisksAndClocks() {
        LOG.info("At {} ms: make room on disks, and end clock drift", simulation.nowMs());
        for (Machine machine : machines) {
            disks.makeRoom(machine);
            machine.setClockRate(1);
        }
    }

    /** Ends all that lasts, and calls off what is still to come. Nodes that are down stay down. */
    void mendAll() {
        healNetwork();
        mendDisksAndClocks();
        for (Machine machine : machines) {
            machine.resume();
            machine.spareFileOperations();
            machine.spareNextSync();
        }
    }

    private void strike(Fault fault, SimulatedNode victim) {
        Machine machine = victim.machine();
        switch (fault) {
            case KILL -> machine.kill();
            case KILL_ALL -> nodes.forEach(node -> node.machine().kill());
            case POWER_CUT -> machine.cutPower();
            case POWER_CUT_ALL -> nodes.forEach(node -> node.machine().cutPower());
            case PLANNED_STOP -> victim.stop();
            case PAUSE -> orClient(machine).pause(random.nextInt(HOLD_MS_MAX));
            case WALL_CLOCK_JUMP -> machine.jumpClock(random.nextLong(-TWO_DAYS_MS, TWO_DAYS_MS) >> random.nextInt(18));
            case CLOCK_DRIFT -> orClient(machine).setClockRate(random.nextInt(50, 201) / 100.0);
            case CLOCK_LEAP -> orClient(machine).leapMonotonicClock(random.nextLong(100L << random.nextInt(10)));
            case DISK_STALL -> machine.stallDisk(random.nextInt(2 * HOLD_MS_MAX));
            case DISK_FULL -> disks.fill(machine);
            case DISK_FILLING -> disks.fillSlowly(machine);
            case DISK_FULL_ALL -> fillAll(random.nextBoolean() ? disks::fill : disks::fillSlowly);
            case DISK_WIPE -> {
                disks.makeRoom(machine);
                machine.wipeDisk();
            }
            default -> disturbNetwork(fault, machine);
        }
    }

    private void disturbNetwork(Fault fault, Machine machine) {
        Machine other = Nemesis.pick(
                machines.stream().filter(each -> !each.equals(machine)).toList(), random);
        switch (fault) {
            case DELAY -> {
                for (Machine each : random.nextBoolean() ? machines : List.of(other)) {
                    simulation.delay(machine, each, 2L << random.nextInt(11));
                    simulation.delay(each, machine, 2L << random.nextInt(11));
                }
            }
            case CONNECTION_RESET -> simulation.resetConnections(machine, other);
            case ISOLATION -> simulation.isolate(orClient(machine));
            case STRANDING -> strand(machine);
            case SPLIT -> split();
            case PARTIAL_PARTITION -> simulation.partition(machine, other);
            case ONE_WAY_PARTITION -> {
                boolean outwards = random.nextBoolean();
                for (Machine each : random.nextBoolean() ? machines : List.of(other)) {
                    simulation.partitionOneWay(outwards ? machine : each, outwards ? each : machine);
                }
            }
            default -> throw new IllegalArgumentException(fault + " is not of the network");
        }
    }

    void strand(Machine machine) {
        cluster.brokers().stream()
                .filter(broker -> !broker.isController())
                .forEach(broker -> simulation.partition(machine, broker.machine()));
    }

    private void split() {
        List<Machine> left =
                machines.stream().filter(each -> random.nextBoolean()).toList();
        for (Machine right : machines) {
            if (!left.contains(right)) {
                left.forEach(each -> simulation.partition(each, right));
            }
        }
    }

    private void fillAll(Consumer<Machine> how) {
        nodes.stream().filter(SimulatedNode::isUp).forEach(node -> how.accept(node.machine()));
    }

    /** Counted only if the process gets as far as the trap. */
    private void setTrap(Fault fault, SimulatedNode victim) {
        Machine machine = victim.machine();
        trapped.add(victim);
        if (fault == Fault.FAILED_SYNC) {
            machine.failSync(random.nextInt(1, 10), () -> count(fault, machine));
            return;
        }
        Runnable crash = () -> {
            count(fault, machine);
            if (fault == Fault.KILL_IN_FILE_OPERATION) {
                machine.kill();
            } else {
                machine.cutPower();
            }
        };
        if (fault == Fault.POWER_CUT_IN_RECOVERY) {
            machine.kill();
            machine.crashAtFileOperation(random.nextInt(1, RECOVERY_OPERATIONS_MAX), crash);
            victim.start();
        } else {
            machine.crashAtFileOperation(random.nextInt(1, FILE_OPERATIONS_MAX), crash);
        }
    }

    private void damage(Fault fault, Machine machine) {
        // Mending a file may need room, which the node may not have until later.
        machine.allowStopIf(cause -> cause.toString().matches("(?s).*( is damaged|NoRoomException).*"));
        if (fault == Fault.BIT_FLIP_WHILE_DOWN || (fault != Fault.BIT_FLIP && random.nextBoolean())) {
            machine.kill();
        }
        if (disks.damage(fault, machine, this::mayBeCompactedSegment)) {
            count(fault, machine);
        }
    }

    /** Those are the hardest to repair, since no other replica need have the same bytes. */
    private boolean mayBeCompactedSegment(Path file) {
        return cluster.ledger().keyedAccounts().stream()
                .anyMatch(account -> account.mayBeCompacted() && SimulatedNode.isSegmentOf(account.id, file));
    }

    private Machine orClient(Machine machine) {
        Machine client = Nemesis.pick(clients, random);
        return random.nextInt(4) == 0 && client.isUp() ? client : machine;
    }

    private void count(Fault fault, Machine machine) {
        LOG.info("At {} ms: {} of {}", simulation.nowMs(), fault, machine);
        cluster.tally().add(fault);
    }
}
