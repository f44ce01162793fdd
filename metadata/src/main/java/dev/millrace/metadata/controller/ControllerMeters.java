package dev.millrace.metadata.controller;

import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.metadata.ElectionReason;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.function.Supplier;

/** Every node gauges the cluster from its committed state. Counters move on the controller that committed the change. */
final class ControllerMeters {
    private final Map<ElectionReason, Counter> elections = new EnumMap<>(ElectionReason.class);
    private final Counter shrinks;
    private final Counter expansions;
    private volatile boolean active;

    /** The state is asked for on the thread that scrapes. */
    ControllerMeters(MeterRegistry registry, Supplier<ClusterState> state) {
        Gauge.builder("millrace.controller.active", () -> active ? 1 : 0)
                .description("1 on the active controller")
                .register(registry);
        Gauge.builder("millrace.cluster.brokers.fenced", () -> fenced(state.get()))
                .description("Registered brokers that are fenced")
                .register(registry);
        Gauge.builder(
                        "millrace.cluster.partitions.offline",
                        () -> state.get().index().counts().offline())
                .description("Partitions without a leader")
                .register(registry);
        Gauge.builder(
                        "millrace.cluster.partitions.under.replicated",
                        () -> state.get().index().counts().underReplicated())
                .description("Partitions with a replica outside the ISR")
                .register(registry);
        for (ElectionReason reason : EnumSet.complementOf(
                EnumSet.of(ElectionReason.ELECTION_REASON_UNSPECIFIED, ElectionReason.UNRECOGNIZED))) {
            elections.put(
                    reason,
                    Counter.builder("millrace.controller.elections")
                            .description("Partition leaders elected")
                            .tag("reason", Tally.label(reason))
                            .register(registry));
        }
        shrinks = isrChanges(registry, "shrink");
        expansions = isrChanges(registry, "expand");
    }

    void setActive(boolean isActive) {
        active = isActive;
    }

    void count(Tally tally) {
        elections.forEach((reason, counter) -> counter.increment(tally.elections.getOrDefault(reason, 0)));
        shrinks.increment(tally.shrinks);
        expansions.increment(tally.expansions);
    }

    private static Counter isrChanges(MeterRegistry registry, String kind) {
        return Counter.builder("millrace.controller.isr.changes")
                .description("Changes to a partition's ISR")
                .tag("kind", kind)
                .register(registry);
    }

    private static long fenced(ClusterState state) {
        return state.image().brokers().values().stream()
                .filter(broker -> !broker.isLive())
                .count();
    }
}
