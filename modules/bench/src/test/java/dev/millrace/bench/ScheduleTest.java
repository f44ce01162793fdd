package dev.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.records.Codec;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScheduleTest {
    @Test
    void atAFixedRateAStallMovesNoRecordsDueTime() {
        Schedule schedule = Schedule.of(plan(1, 1000), 0, 500);

        assertThat(schedule.dueNanos(7, 0)).isEqualTo(7_000_500);
        assertThat(schedule.dueNanos(7, 9_000_000_000L)).isEqualTo(7_000_500);
    }

    @Test
    void producersTakeTurnsAndTogetherKeepTheRate() {
        assertThat(IntStream.range(0, 6)
                        .mapToLong(n -> Schedule.of(plan(3, 1000), n % 3, 0).dueNanos(n / 3, 0) / 1_000_000))
                .containsExactly(0L, 1L, 2L, 3L, 4L, 5L);
    }

    @Test
    void flatOutEachRecordIsDueNow() {
        assertThat(Schedule.of(plan(2, 0), 1, 0).dueNanos(7, 42)).isEqualTo(42);
    }

    private static Plan plan(int producers, long rate) {
        return new Plan(100, 1, producers, rate, Codec.NONE, 0, 1, Map.of());
    }
}
