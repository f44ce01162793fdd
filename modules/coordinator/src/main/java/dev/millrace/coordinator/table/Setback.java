package dev.millrace.coordinator.table;

import dev.millrace.proto.Failure;
import dev.millrace.runtime.Clock;
import org.jspecify.annotations.Nullable;

/** Paces a partition whose tables keep failing: the first is followed by another at once, and the next ones are not. */
final class Setback {
    static final long PAUSE_MS = 250;

    private final Clock clock;
    private @Nullable Failure refusal;
    private long refusedAtMs;
    private long reopenAtMs;
    private long calmAtMs;

    Setback(Clock clock) {
        this.clock = clock;
        this.reopenAtMs = clock.nowMs();
        this.calmAtMs = reopenAtMs;
    }

    void refused(Failure why) {
        refusal = why;
        refusedAtMs = clock.nowMs();
    }

    /** Why the log has just refused a write. */
    @Nullable
    Failure recent() {
        return clock.nowMs() - refusedAtMs < PAUSE_MS ? refusal : null;
    }

    void tableEnded() {
        reopenAtMs = Math.max(clock.nowMs(), calmAtMs);
        calmAtMs = reopenAtMs + PAUSE_MS;
    }

    /** Until the next table may open. */
    long waitMs() {
        return reopenAtMs - clock.nowMs();
    }
}
