package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.sim.Simulation;
import org.junit.jupiter.api.Test;

/** Consumers whose reads each take 2 ms. */
class BackfillPaceTest {
    private static final int READ_BYTES = 1 << 20;

    private final Simulation simulation = new Simulation(1);
    private final Loop loop = simulation.addMachine("broker").loop();
    private final BackfillPace pace = new BackfillPace(loop, () -> 100L * READ_BYTES);
    private int reads;

    @Test
    void readsAreNotHeldBackWhenNothingIsWritten() {
        assertThat(readsInASecond()).isBetween(495, 500);
    }

    @Test
    void readsKeepToTheRateBesideAProducer() {
        writeEachMillisecond(100);
        assertThat(readsInASecond()).isBetween(100, 105);
    }

    @Test
    void consumersShareTheRate() {
        writeEachMillisecond(100);
        read();
        read();
        assertThat(readsInASecond()).isBetween(100, 105);
    }

    @Test
    void aConsumerCanOutrunAFastProducer() {
        writeEachMillisecond(READ_BYTES / 10);
        assertThat(readsInASecond()).isBetween(495, 500);
    }

    private void writeEachMillisecond(int bytes) {
        loop.repeat(1, () -> pace.written(bytes));
    }

    private int readsInASecond() {
        read();
        simulation.runFor(1000);
        return reads;
    }

    private void read() {
        loop.schedule(
                2,
                () -> pace.afterRead(READ_BYTES, () -> {
                    reads++;
                    read();
                }));
    }
}
