package dev.millrace.storage.cleaner;

import static dev.millrace.storage.cleaner.CleanerSettings.AS_NEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Rates are in MiB/s, on a machine where the cleaner could move 1,000. */
class ThrottleTest {
    private static final int MIB = 1 << 20;

    @Test
    void theDefaultIsGentleWhileLittleIsWritten() {
        assertThat(rate(new Throttle(AS_NEEDED), 0)).isBetween(63L, 65L);
        assertThat(rate(new Throttle(AS_NEEDED), 1)).isBetween(70L, 74L);
    }

    @Test
    void theDefaultKeepsUpWithWritesAsFarAsTheMachineAllows() {
        assertThat(rate(new Throttle(AS_NEEDED), 50)).isBetween(6 * 50L, 500L);
        assertThat(rate(new Throttle(AS_NEEDED), 200)).isGreaterThan(990);
    }

    @Test
    void aLimitThatIsSetHolds() {
        assertThat(rate(new Throttle(64 * MIB), 200)).isBetween(63L, 65L);
    }

    @Test
    void earlierWritesEarnNoLongBurst() {
        var throttle = new Throttle(AS_NEEDED);
        throttle.onAppended(10_000L * MIB);
        assertThat(rate(throttle, 0)).isBetween(63L, 66L);
    }

    private static long rate(Throttle throttle, long writeRate) {
        int steps = 2000;
        long elapsedMs = 0;
        for (int step = 0; step < steps; step++) {
            long stepMs = 1 + throttle.restMs(MIB, 1_000_000);
            throttle.onAppended(writeRate * MIB * stepMs / 1000);
            elapsedMs += stepMs;
        }
        return steps * 1000L / elapsedMs;
    }
}
