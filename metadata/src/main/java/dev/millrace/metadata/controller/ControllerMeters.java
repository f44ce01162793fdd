package dev.millrace.metadata.controller;

import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.metadata.ElectionReason;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Every node gauges the cluster from its committed state. Counters move on the controller that committed the change. */
final class ControllerMeters {
    private static final int LOSS_GAUGES_MAX = 100;

    private final MeterRegistry registry;
    private final Map<Tags, Gauge> losses = new LinkedHashMap<>();
    private final Map<ElectionReason, Counter> elections = new EnumMap<>(ElectionReason.class);
    private final Counter shrinks;
    private final Counter expansions;
    private volatile boolean active;

    /** The state is asked for on the thread that scrapes. */
    ControllerMeters(MeterRegistry registry, Supplier<ClusterState> state) {
        this.registry = registry;
        Gauge.builder("millrace.controller.active", () -> active ? 1 : 0)
                .description("1 on the active controller")
                .register(registry);
        Gauge.builder("millrace.cluster.brokers.fenced", () -> fenced(state.get()))
                .description("Registered brokers that are fenced")
                .register(registry);
        Gauge.builder("millrace.cluster.brokers.unhealthy", () -> unhealthy(state.get()))
                .description("Brokers whose disk is full, stalled or offline")
                .register(registry);
        Gauge.builder(
                        "millrace.cluster.partitions.displaced",
                        () -> state.get().index().watchlists().displaced().size())
                .description("Partitions that their first replica does not lead")
                .register(registry);
        Gauge.builder(
                        "millrace.cluster.partitions.offline",
                        () -> state.get().index().watchlists().offline().size())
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
        tally.losses.stream()
                .skip(Math.max(0, tally.losses.size() - LOSS_GAUGES_MAX))
                .forEach(this::gauge);
    }

    /** In place of the partition's last one, or of the oldest once there are too many. */
    private void gauge(Tally.Loss loss) {
        Tags tags = Tags.of("topic", loss.topic(), "partition", Integer.toString(loss.index()));
        boolean evicts = losses.size() == LOSS_GAUGES_MAX && !losses.containsKey(tags);
        Gauge replaced = losses.remove(evicts ? losses.keySet().iterator().next() : tags);
        if (replaced != null) {
            registry.remove(replaced);
        }
        losses.put(
                tags,
                Gauge.builder("millrace.controller.unclean.offset", loss.extent()::getFromOffset)
                        .description("The offset from which an unclean election may have lost records")
                        .tags(tags)
                        .register(registry));
    }

    private static long unhealthy(ClusterState state) {
        return state.image().brokers().values().stream()
                .filter(broker -> broker.disk() != DiskHealth.HEALTHY)
                .count();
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
