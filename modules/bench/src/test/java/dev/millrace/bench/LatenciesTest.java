package dev.millrace.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LatenciesTest {
    @Test
    void theWarmUpIsCountedButNotMeasured() {
        Latencies latencies = new Latencies();
        latencies.record(TimeUnit.HOURS.toNanos(2));
        assertThat(latencies.takeInterval(false).count()).isEqualTo(1);

        IntStream.rangeClosed(1, 100).forEach(ms -> latencies.record(TimeUnit.MILLISECONDS.toNanos(ms)));
        latencies.takeInterval(true);

        assertThat(latencies.count()).isEqualTo(101);
        assertThat(latencies.measured().p50Ms()).isCloseTo(50, within(0.1));
        assertThat(latencies.measured().p99Ms()).isCloseTo(99, within(0.1));
        assertThat(latencies.measured().maxMs()).isCloseTo(100, within(0.1));
    }
}
