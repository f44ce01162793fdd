package dev.millrace.storage;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** What the search for damage and its repair show on {@code /metrics}. */
final class RepairMeters {
    private final Map<Damage.FoundBy, Counter> foundBy = new EnumMap<>(Damage.FoundBy.class);
    private final Counter repairedSegments;
    private final Counter replacedSegments;
    private final Counter repairedIndexes;
    private final Counter scrubbedBytes;

    RepairMeters(MeterRegistry registry, DamageTable damage) {
        for (Damage.FoundBy how : Damage.FoundBy.values()) {
            foundBy.put(
                    how,
                    Counter.builder("millrace.storage.damage.found")
                            .description("Damaged stretches of segments")
                            .tag("by", how.name().toLowerCase(Locale.ROOT))
                            .register(registry));
        }
        repairedSegments = repaired("segment", registry);
        replacedSegments = repaired("replacement", registry);
        repairedIndexes = repaired("index", registry);
        scrubbedBytes = Counter.builder("millrace.storage.scrubbed")
                .description("Stored bytes that the scrub has read back")
                .baseUnit("bytes")
                .register(registry);
        Gauge.builder("millrace.storage.damage.open", damage, DamageTable::openCount)
                .description("Damaged stretches that await repair")
                .register(registry);
        Gauge.builder("millrace.storage.logs.stopped", damage, DamageTable::stoppedLogs)
                .description("Logs with damage of which no replica has a good copy")
                .register(registry);
    }

    void recordFound(Damage.FoundBy how) {
        Objects.requireNonNull(foundBy.get(how)).increment();
    }

    void recordRepaired() {
        repairedSegments.increment();
    }

    void recordReplaced() {
        replacedSegments.increment();
    }

    void recordScrubbed(Inspection inspection) {
        scrubbedBytes.increment((double) inspection.checkedBytes());
        if (inspection.mendedIndex()) {
            repairedIndexes.increment();
        }
    }

    private static Counter repaired(String file, MeterRegistry registry) {
        return Counter.builder("millrace.storage.damage.repaired")
                .description("Damaged stretches that are whole again")
                .tag("in", file)
                .register(registry);
    }
}
