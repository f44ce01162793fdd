package dev.millrace.broker;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** What the deletion of records and the rebuilding of replicas show on {@code /metrics}. */
final class LogMeters {
    private final Map<LogStart.Cause, Counter> startMoves;
    private final Map<PartitionFollower.Restart, Counter> restarts;
    private final Counter leftOut;

    LogMeters(MeterRegistry registry) {
        startMoves = byCause(
                LogStart.Cause.class,
                "millrace.broker.start.moves",
                "Times that a leader here deleted the oldest records of its log",
                registry);
        restarts = byCause(
                PartitionFollower.Restart.class,
                "millrace.broker.restarts",
                "Times that a follower here dropped its log, to copy its leader's",
                registry);
        leftOut = Counter.builder("millrace.broker.absences")
                .description("Times that a leader here stopped keeping tombstones for an absent replica")
                .register(registry);
    }

    void recordStartMoved(LogStart.Cause cause) {
        Objects.requireNonNull(startMoves.get(cause)).increment();
    }

    void recordRestart(PartitionFollower.Restart cause) {
        Objects.requireNonNull(restarts.get(cause)).increment();
    }

    void recordLeftOut() {
        leftOut.increment();
    }

    private static <C extends Enum<C>> Map<C, Counter> byCause(
            Class<C> causes, String name, String description, MeterRegistry registry) {
        Map<C, Counter> counters = new EnumMap<>(causes);
        for (C cause : causes.getEnumConstants()) {
            counters.put(
                    cause,
                    Counter.builder(name)
                            .description(description)
                            .tag("cause", cause.name().toLowerCase(Locale.ROOT))
                            .register(registry));
        }
        return counters;
    }
}
