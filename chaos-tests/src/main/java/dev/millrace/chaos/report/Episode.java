package dev.millrace.chaos.report;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import java.util.Map;

/**
 * One fault, from its injection to the end of the recovery.
 *
 * @param counts false if the fault cannot be shown to have happened
 * @param endMs when the cluster was whole and every client had got through, or else when the wait for that ended
 * @param stallsMs by client: the longest time for which some partition acknowledged none of its writes
 */
public record Episode(
        String fault,
        String details,
        boolean counts,
        long startMs,
        long healedMs,
        long endMs,
        boolean recovered,
        Map<String, Long> stallsMs) {

    private static final String COLUMNS = "%6s  %-18s %-28s %-9s %s";
    public static final String HEADING = COLUMNS.formatted("TIME", "FAULT", "LONGEST WRITE STALL", "RECOVERY", "");

    public String line() {
        String stalls = stallsMs.entrySet().stream()
                .map(stall -> stall.getKey() + " " + seconds(stall.getValue()))
                .collect(joining(", "));
        return COLUMNS.formatted(minutes(startMs), fault, stalls, recovery(), details);
    }

    String recovery() {
        return recovered ? seconds(endMs - healedMs) : "NONE";
    }

    public static String seconds(long ms) {
        return String.format(Locale.ROOT, "%.2f s", ms / 1e3);
    }

    static String minutes(long ms) {
        return String.format(Locale.ROOT, "%d:%02d", ms / 60_000, ms / 1_000 % 60);
    }
}
