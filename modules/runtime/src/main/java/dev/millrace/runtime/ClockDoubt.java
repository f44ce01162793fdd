package dev.millrace.runtime;

/** Ignores a jump of the wall clock until it has stood for so long that all it could hasten is due by any clock. */
public final class ClockDoubt {
    private static final long MIN_DOUBT_MS = 3_600_000;
    private static final long MIN_JUMP_MS = 1_000;

    private final Clock clock;
    private final SteadyClock sinceStart;
    private long wallTimeAtOriginMs;
    private long jumpedMs;

    public ClockDoubt(Clock clock) {
        this.clock = clock;
        this.sinceStart = new SteadyClock(clock);
        this.jumpedMs = clock.nowMs();
        this.wallTimeAtOriginMs = clock.wallTimeMs() - jumpedMs;
    }

    /** How long a clock is doubted on behalf of what is kept for this long. */
    public static long doubtMs(long keptMs) {
        return Math.max(MIN_DOUBT_MS, keptMs);
    }

    /** How far the wall clock has jumped since the last call of this or {@link #clockFor}; 0 if it has not. */
    public long look() {
        long nowMs = clock.nowMs();
        long jumpMs = clock.wallTimeMs() - nowMs - wallTimeAtOriginMs;
        wallTimeAtOriginMs += jumpMs;
        if (Math.abs(jumpMs) < MIN_JUMP_MS) {
            return 0;
        }
        jumpedMs = nowMs;
        return jumpMs;
    }

    /** For use at once, on what is kept for this long. */
    public SteadyClock clockFor(long keptMs) {
        look();
        return clock.nowMs() - jumpedMs < doubtMs(keptMs) ? sinceStart : new SteadyClock(clock);
    }
}
