package dev.millrace.runtime.sim;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What lies between the machines: names, latency and partitions. */
final class Wires {
    private static final long LATENCY_MICROS = 300;
    private static final long RETRANSMIT_MAX_NANOS = 200 * Simulation.NANOS_PER_MS;

    private record Direction(Machine from, Machine to) {}

    private final Simulation simulation;
    private final Map<String, Machine> machines = new LinkedHashMap<>();
    private final Set<Direction> cuts = new HashSet<>();
    private final Map<Direction, Long> delayNanos = new HashMap<>();
    private final List<Runnable> heldUp = new ArrayList<>();

    Wires(Simulation simulation) {
        this.simulation = simulation;
    }

    void plugIn(Machine machine) {
        if (machines.putIfAbsent(machine.name(), machine) != null) {
            throw new IllegalArgumentException("there is a machine named " + machine + " already");
        }
    }

    Collection<Machine> machines() {
        return machines.values();
    }

    @Nullable
    Machine find(String host) {
        return machines.get(host);
    }

    long latencyNanos() {
        return simulation.latencyNanos(LATENCY_MICROS);
    }

    long latencyNanos(Machine from, Machine to) {
        Long most = delayNanos.isEmpty() ? null : delayNanos.get(new Direction(from, to));
        return latencyNanos() + (most == null ? 0 : simulation.random().nextLong(most / 2, most + 1));
    }

    void delay(Machine from, Machine to, long mostNanos) {
        delayNanos.put(new Direction(from, to), mostNanos);
    }

    /** Runs the arrival after the latency, or some time after the partition that is in its way has healed. */
    void carry(Machine from, Machine to, Runnable arrival) {
        simulation.after(latencyNanos(from, to), () -> {
            if (isCut(from, to)) {
                heldUp.add(() -> carry(from, to, arrival));
            } else {
                arrival.run();
            }
        });
    }

    boolean isCut(Machine from, Machine to) {
        return !cuts.isEmpty() && cuts.contains(new Direction(from, to));
    }

    void cut(Machine from, Machine to) {
        if (!from.equals(to)) {
            cuts.add(new Direction(from, to));
        }
    }

    void heal() {
        cuts.clear();
        delayNanos.clear();
        heldUp.forEach(resend -> simulation.after(simulation.random().nextLong(RETRANSMIT_MAX_NANOS), resend));
        heldUp.clear();
    }

    void reset(Machine one, Machine other) {
        one.sockets().resetConnectionsTo(other);
        other.sockets().resetConnectionsTo(one);
    }
}
