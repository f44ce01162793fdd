package dev.millrace.chaos.sim;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How often each fault took effect and each rare path was reached, in one run or many. */
public final class Tally {
    private final Map<Fault, Long> faults = new EnumMap<>(Fault.class);
    private final Map<RarePath, Long> paths = new EnumMap<>(RarePath.class);

    public long count(Fault fault) {
        return faults.getOrDefault(fault, 0L);
    }

    public long count(RarePath path) {
        return paths.getOrDefault(path, 0L);
    }

    /** The faults and paths that never happened. */
    public List<Enum<?>> missing() {
        List<Enum<?>> missing = new ArrayList<>();
        Stream.of(Fault.values()).filter(fault -> count(fault) == 0).forEach(missing::add);
        Stream.of(RarePath.values()).filter(path -> count(path) == 0).forEach(missing::add);
        return missing;
    }

    public void addAll(Tally other) {
        other.faults.forEach((fault, count) -> faults.merge(fault, count, Long::sum));
        other.paths.forEach(this::add);
    }

    void add(Fault fault) {
        faults.merge(fault, 1L, Long::sum);
    }

    void add(RarePath path, long count) {
        paths.merge(path, count, Long::sum);
    }

    /** Adds what one run of a node has counted. */
    void addPathsIn(MeterRegistry meters) {
        RarePath[] all = RarePath.values();
        for (Meter meter : meters.getMeters()) {
            for (RarePath path : all) {
                if (path.isCountedBy(meter.getId())) {
                    add(path, (long) meter.measure().iterator().next().getValue());
                }
            }
        }
    }

    @Override
    public String toString() {
        return faults + " " + paths;
    }
}
