package dev.millrace.broker;

import dev.millrace.runtime.Clock;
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

    /** A jump is believed after the topic's retention, when all from before it is due by any clock; but no sooner. */
    private static final long JUMP_DOUBT_MS_MIN = TimeUnit.HOURS.toMillis(1);

    private static final long JUMP_MS_MIN = 1000;
    private static final long SECOND_OPINION_WAIT_MS = 10_000;
    private static final long DISAGREEMENT_MS_MIN = TimeUnit.MINUTES.toMillis(1);
    private static final long UNHEARD = Long.MAX_VALUE;

    private final Clock clock;
    private final long startedMs;

    // An offset is a wall time less this machine's monotonic time, and so stands still unless that clock is set.
    private final long firstOffsetMs;
    private final Map<Integer, Long> peerOffsetsMs = new TreeMap<>();
    private long latestPeerOffsetMs = UNHEARD;
    private long lastOffsetMs;
    private long jumpedMs;
    private boolean disagrees;

    RetentionClock(Clock clock) {
        this.clock = clock;
        this.startedMs = clock.nowMs();
        this.firstOffsetMs = clock.wallTimeMs() - startedMs;
        this.lastOffsetMs = firstOffsetMs;
        this.jumpedMs = startedMs;
    }

    void heard(int peerId, long wallTimeMs, long nowMs) {
        peerOffsetsMs.put(peerId, wallTimeMs - nowMs);
    }

    /** Whether this run is young and has heard no follower, so that it may have started with a wrong clock. */
    boolean awaitsSecondOpinion() {
        return latestPeerOffsetMs == UNHEARD && clock.nowMs() - startedMs < SECOND_OPINION_WAIT_MS;
    }

    /** To be called in each period of upkeep, before the leaders': they go by what this saw. */
    void look(long nowMs) {
        long offsetMs = clock.wallTimeMs() - clock.nowMs();
        if (offsetMs - lastOffsetMs >= JUMP_MS_MIN) {
            jumpedMs = nowMs;
            LOG.warn(
                    "The wall clock has jumped {} ms ahead. Retention ignores that for a topic's retention.ms, and at"
                            + " least an hour. If the clock is right now, a restart ends the wait",
                    offsetMs - lastOffsetMs);
        }
        lastOffsetMs = offsetMs;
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
        long nowMs = clock.nowMs();
        boolean believed = nowMs - jumpedMs >= Math.max(JUMP_DOUBT_MS_MIN, retentionMs);
        long ownOffsetMs = believed ? lastOffsetMs : Math.min(lastOffsetMs, firstOffsetMs);
        return nowMs + Math.min(ownOffsetMs, latestPeerOffsetMs);
    }
}
