package dev.millrace.bench;

/**
 * When one producer's records are due. At a fixed rate that is settled beforehand, so a stall counts against every
 * record that it delays, and not only against the one in flight.
 *
 * @param intervalNanos 0 for flat out
 */
record Schedule(long startNanos, double intervalNanos) {
    /** Producers take turns, so that together they are evenly spaced. */
    static Schedule of(Plan plan, int producer, long startNanos) {
        double gapNanos = plan.recordsPerSecond() == 0 ? 0 : 1e9 / plan.recordsPerSecond();
        return new Schedule(startNanos + (long) (gapNanos * producer), gapNanos * plan.producers());
    }

    long dueNanos(long record, long nowNanos) {
        return intervalNanos == 0 ? nowNanos : startNanos + (long) (record * intervalNanos);
    }
}
