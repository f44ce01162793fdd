package dev.millrace.broker;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.runtime.Clock;
import org.junit.jupiter.api.Test;

class RetentionClockTest {
    private static final long HOUR_MS = HOURS.toMillis(1);
    private static final long WEEK_MS = DAYS.toMillis(7);

    private long elapsedMs;
    private long jumpMs;

    private final RetentionClock clock = new RetentionClock(new Clock() {
        @Override
        public long nanos() {
            return MILLISECONDS.toNanos(elapsedMs);
        }

        @Override
        public long wallTimeMs() {
            return elapsedMs + jumpMs;
        }
    });

    @Test
    void aJumpAheadIsBelievedAfterTheRetentionAndAtLeastAnHour() {
        jumpMs = 10 * WEEK_MS;
        lookAt(0);
        lookAt(HOUR_MS - 1);
        assertThat(clock.timeMs(1000)).isEqualTo(elapsedMs);

        lookAt(HOUR_MS);
        assertThat(clock.timeMs(1000)).isEqualTo(elapsedMs + jumpMs);
        assertThat(clock.timeMs(WEEK_MS)).isEqualTo(elapsedMs);

        lookAt(WEEK_MS);
        assertThat(clock.timeMs(WEEK_MS)).isEqualTo(elapsedMs + jumpMs);
    }

    @Test
    void aJumpBackIsBelievedAtOnce() {
        jumpMs = -HOUR_MS;
        lookAt(WEEK_MS);
        assertThat(clock.timeMs(1000)).isEqualTo(WEEK_MS - HOUR_MS);
    }

    @Test
    void oneFollowerThatAgreesIsEnough() {
        clock.heard(2, -HOUR_MS, 0);
        lookAt(WEEK_MS);
        assertThat(clock.timeMs(1000)).isEqualTo(WEEK_MS - HOUR_MS);

        clock.heard(3, WEEK_MS + HOUR_MS, WEEK_MS);
        lookAt(WEEK_MS);
        assertThat(clock.timeMs(1000)).isEqualTo(WEEK_MS);
    }

    @Test
    void aStartThatNoFollowerConfirmsIsDoubtedLikeAJump() {
        lookAt(HOUR_MS);
        assertThat(clock.awaitSecondOpinionMs(1000)).isZero();
        assertThat(clock.awaitSecondOpinionMs(WEEK_MS)).isEqualTo(WEEK_MS - HOUR_MS);

        clock.heard(2, HOUR_MS, HOUR_MS);
        lookAt(HOUR_MS);
        assertThat(clock.awaitSecondOpinionMs(WEEK_MS)).isZero();
    }

    private void lookAt(long nowMs) {
        elapsedMs = nowMs;
        clock.look();
    }
}
