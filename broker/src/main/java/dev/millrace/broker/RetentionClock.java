package dev.millrace.broker;

import dev.millrace.runtime.Clock;
import dev.millrace.runtime.ClockDoubt;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The wall time by which records expire. It errs towards keeping them: a jump of this machine's clock is not believed
 * until it has stood for long, and no time is believed that every follower's clock has yet to reach.
 */
final class RetentionClock {
    private static final Logger LOG = LoggerFactory.getLogger(RetentionClock.class);

    /** Until then it is normal that no follower has been heard. */
    private static final long SILENCE_MS_MIN = 10_000;

    private static final long DISAGREEMENT_MS_MIN = TimeUnit.MINUTES.toMillis(1);
    private static final long UNHEARD = Long.MAX_VALUE;

    private final Clock clock;
    private final ClockDoubt doubt;
    private final long startedMs;

    // An offset is a wall time less this machine's monotonic time, and so stands still unless that clock is set.
    private final Map<Integer, Long> peerOffsetsMs = new TreeMap<>();
    private long latestPeerOffsetMs = UNHEARD;
    private boolean disagrees;
    private boolean silenceReported;

    RetentionClock(Clock clock) {
        this.clock = clock;
        this.doubt = new ClockDoubt(clock);
        this.startedMs = clock.nowMs();
    }

    void heard(int peerId, long wallTimeMs, long nowMs) {
        peerOffsetsMs.put(peerId, wallTimeMs - nowMs);
    }

    /**
     * How much longer a topic with this retention waits for a follower's clock; 0 once one has been heard. A run may
     * start with a wrong clock, so until then its start is doubted like a jump.
     */
    long awaitSecondOpinionMs(long retentionMs) {
        long runMs = clock.nowMs() - startedMs;
        long waitMs = latestPeerOffsetMs == UNHEARD ? Math.max(0, ClockDoubt.doubtMs(retentionMs) - runMs) : 0;
        if (waitMs > 0 && runMs >= SILENCE_MS_MIN && !silenceReported) {
            silenceReported = true;
            LOG.warn("No follower has confirmed this broker's clock since it started. Until one does, records of"
                    + " replicated topics do not expire by time: for a topic's retention.ms, and at least an hour");
        }
        return waitMs;
    }

    /** To be called in each period of upkeep, before the leaders': they go by what this saw. */
    void look() {
        long jumpMs = doubt.look();
        if (jumpMs > 0) {
            LOG.warn(
                    "The wall clock has jumped {} ms ahead. Retention ignores that for a topic's retention.ms, and at"
                            + " least an hour. If the clock is right now, a restart ends the wait",
                    jumpMs);
        }
        long offsetMs = clock.wallTimeMs() - clock.nowMs();
        latestPeerOffsetMs = peerOffsetsMs.values().stream().max(Long::compare).orElse(UNHEARD);
        boolean ahead = offsetMs - DISAGREEMENT_MS_MIN > latestPeerOffsetMs;
        if (ahead && !disagrees) {
            LOG.warn(
                    "The wall clock is {} ms ahead of those of brokers {}. Retention goes by theirs; set the clocks",
                    offsetMs - latestPeerOffsetMs,
                    peerOffsetsMs.keySet());
        }
        disagrees = ahead;
    }

    /** For a topic with this retention. */
    long timeMs(long retentionMs) {
        long ownMs = doubt.clockFor(retentionMs).earliestMs();
        return latestPeerOffsetMs == UNHEARD ? ownMs : Math.min(ownMs, clock.nowMs() + latestPeerOffsetMs);
    }
}
