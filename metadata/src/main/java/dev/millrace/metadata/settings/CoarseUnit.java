package dev.millrace.metadata.settings;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** A setting in a node's file that gives one in milliseconds, where that is not set itself. */
public record CoarseUnit(Setting<Integer> coarse, TimeUnit unit, Setting<Long> fine) {
    /** Where two give the same setting, the first counts, as in Kafka. */
    public static final List<CoarseUnit> ALL = List.of(
            new CoarseUnit(Settings.RETENTION_MINUTES, TimeUnit.MINUTES, Settings.RETENTION_MS),
            new CoarseUnit(Settings.RETENTION_HOURS, TimeUnit.HOURS, Settings.RETENTION_MS),
            new CoarseUnit(Settings.ROLL_HOURS, TimeUnit.HOURS, Settings.SEGMENT_MS),
            new CoarseUnit(Settings.ROLL_JITTER_HOURS, TimeUnit.HOURS, Settings.SEGMENT_JITTER_MS));

    /** The setting in milliseconds that this one gives, if it gives one. */
    public static Optional<Setting<Long>> finerThan(Setting<?> setting) {
        return ALL.stream()
                .filter(unit -> unit.coarse.equals(setting))
                .map(CoarseUnit::fine)
                .findFirst();
    }

    /** In every unit, -1 stands for no limit. */
    public long toMs(int value) {
        return value < 0 ? -1 : unit.toMillis(value);
    }
}
