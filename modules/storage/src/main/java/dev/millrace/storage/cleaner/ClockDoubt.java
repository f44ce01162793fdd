package dev.millrace.storage.cleaner;

import dev.millrace.runtime.Clock;
import dev.millrace.runtime.SteadyClock;
import dev.millrace.storage.LogPolicy;

/** Ignores a jump of the wall clock until it has stood for so long that all it could hasten is due by any clock. */
final class ClockDoubt {
    private static final long MIN_DOUBT_MS = 3_600_000;
    private static final long MIN_JUMP_MS = 1_000;

    private final Clock clock;
    private final SteadyClock sinceStart;
    private long wallTimeAtOriginMs;
    private long jumpedMs;

    ClockDoubt(Clock clock) {
        this.clock = clock;
        this.sinceStart = new SteadyClock(clock);
        this.jumpedMs = clock.nowMs();
        this.wallTimeAtOriginMs = clock.wallTimeMs() - jumpedMs;
    }

    /** For use at once. */
    SteadyClock clockFor(LogPolicy.Compaction policy) {
        long nowMs = clock.nowMs();
        long originMs = clock.wallTimeMs() - nowMs;
        if (Math.abs(originMs - wallTimeAtOriginMs) >= MIN_JUMP_MS) {
            jumpedMs = nowMs;
        }
        wallTimeAtOriginMs = originMs;
        long doubtMs = Math.max(MIN_DOUBT_MS, Math.max(policy.minLagMs(), policy.tombstoneRetentionMs()));
        return nowMs - jumpedMs < doubtMs ? sinceStart : new SteadyClock(clock);
    }
}
