package dev.millrace.runtime;

/** Wall time that errs towards keeping data when the machine's clock jumps, whichever way it does. */
public final class SteadyClock {
    private final Clock clock;
    private final long wallTimeAtOriginMs;

    public SteadyClock(Clock clock) {
        this.clock = clock;
        this.wallTimeAtOriginMs = clock.wallTimeMs() - clock.nowMs();
    }

    /** The latest that it may be: to stamp records with. */
    public long latestMs() {
        return Math.max(clock.wallTimeMs(), wallTimeAtOriginMs + clock.nowMs());
    }

    /** The earliest that it may be: to expire records by. */
    public long earliestMs() {
        return Math.min(clock.wallTimeMs(), wallTimeAtOriginMs + clock.nowMs());
    }
}
