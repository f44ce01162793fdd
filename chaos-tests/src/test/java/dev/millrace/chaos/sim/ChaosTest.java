package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** Random clusters under random faults. {@code -Dchaos.seed} picks the first seed, and {@code -Dchaos.seeds} how many. */
class ChaosTest {
    private static final int USUAL_SEEDS = 24;

    private final Set<Fault> fired = EnumSet.noneOf(Fault.class);
    private final Coverage coverage = new Coverage();

    @AfterEach
    void stopWatching() {
        coverage.close();
    }

    @TestFactory
    Stream<DynamicTest> guaranteesHold() {
        long first = Long.getLong("chaos.seed", 1);
        int count = Integer.getInteger("chaos.seeds", Long.getLong("chaos.seed") == null ? USUAL_SEEDS : 1);
        List<DynamicTest> tests = new ArrayList<>();
        LongStream.range(first, first + count)
                .forEach(seed -> tests.add(DynamicTest.dynamicTest("seed " + seed, () -> run(seed))));
        if (count >= USUAL_SEEDS) {
            tests.add(DynamicTest.dynamicTest("every fault fired", this::everyFaultFired));
            tests.add(DynamicTest.dynamicTest("every rare path was taken", coverage::assertComplete));
        }
        return tests.stream();
    }

    private void run(long seed) throws IOException {
        ChaosRun run = ChaosRun.of(seed);
        fired.addAll(run.faults().keySet());
        coverage.add(run.cluster());
    }

    private void everyFaultFired() {
        assertThat(fired).containsExactly(Fault.values());
    }

    @Test
    @DisabledIfSystemProperty(named = "chaos.seed", matches = ".*")
    void aSeedReplaysExactly() {
        assertThat(summary(ChaosRun.of(2))).isEqualTo(summary(ChaosRun.of(2)));
    }

    private static String summary(ChaosRun run) {
        SimulatedCluster cluster = run.cluster();
        return cluster + " " + run.faults() + " " + cluster.history().acknowledgedCount() + " "
                + cluster.simulation().random().nextLong();
    }
}
