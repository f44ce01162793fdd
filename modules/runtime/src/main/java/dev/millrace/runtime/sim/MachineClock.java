package dev.millrace.runtime.sim;

import dev.millrace.runtime.Clock;

/** A machine's two clocks, and how they differ from true time. */
final class MachineClock implements Clock {
    private static final long WALL_TIME_ORIGIN_MS = 1_800_000_000_000L;

    private final Simulation simulation;
    private long wallErrorMs;
    private double rate = 1;
    /** The monotonic clock's reading at {@link #setAtNanos} of true time. */
    private long readingNanos;

    private long setAtNanos;

    MachineClock(Simulation simulation) {
        this.simulation = simulation;
    }

    @Override
    public long nanos() {
        return readingNanos + (long) ((simulation.nowNanos() - setAtNanos) * rate);
    }

    @Override
    public long wallTimeMs() {
        return WALL_TIME_ORIGIN_MS + simulation.nowMs() + wallErrorMs;
    }

    /** The true time in which the monotonic clock gains at least this much. */
    long trueNanos(long ownNanos) {
        return rate == 1 ? ownNanos : (long) Math.ceil(ownNanos / rate) + 1;
    }

    void jumpWall(long ms) {
        wallErrorMs += ms;
    }

    void leap(long nanos) {
        readingNanos += nanos;
    }

    void setRate(double newRate) {
        readingNanos = nanos();
        setAtNanos = simulation.nowNanos();
        rate = newRate;
    }
}
