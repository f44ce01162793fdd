package dev.millrace.bench;

import java.util.List;

/**
 * The sizes of the trials of a long log.
 *
 * @param sizesMib of the log when lookups are timed, rising
 * @param compactedMib of the log that the cleaner works on
 * @param lookups of each kind, at each size
 * @param recordsPerSecond of the producer that is timed
 * @param seconds for which it is timed alone
 */
public record HistoryPlan(List<Integer> sizesMib, int compactedMib, int lookups, int recordsPerSecond, int seconds) {
    private static final int MIB_MAX = 1 << 20;

    /** Throws {@link IllegalArgumentException} for a value out of range. */
    public HistoryPlan {
        sizesMib = sizesMib.stream().distinct().sorted().toList();
        Plan.within("The number of sizes", sizesMib.size(), 1, 100);
        sizesMib.forEach(size -> Plan.within("A size", size, 1, MIB_MAX));
        Plan.within("The compacted size", compactedMib, 1, MIB_MAX);
        Plan.within("The number of lookups", lookups, 1, 1_000_000);
        Plan.within("The rate", recordsPerSecond, 1, Integer.MAX_VALUE);
        Plan.within("The duration", seconds, 1, Plan.SECONDS_MAX);
    }
}
