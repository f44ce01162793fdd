package dev.millrace.chaos.planted;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.chaos.sim.ChaosRun;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Proof that the simulator can fail: it finds each bug with its ordinary seeds, knowing nothing of the bug. */
class PlantedBugsTest {
    private static final int SEEDS_MAX = 500;

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource
    void everyBugCanStillBePlanted(PlantedBug bug) {
        assertThatNoException().isThrownBy(() -> Mutant.with(bug, folder));
    }

    @Test
    void theSimulatorCatchesOneBugInEveryBuild() throws Exception {
        hunt(PlantedBug.TRUNCATE_TO_THE_HIGH_WATERMARK);
    }

    @ParameterizedTest
    @EnumSource
    @EnabledIfSystemProperty(named = "chaos.planted", matches = ".*", disabledReason = "takes minutes")
    void theSimulatorCatchesEveryBug(PlantedBug bug) throws Exception {
        assumeTrue(bug.name().matches(System.getProperty("chaos.bugs", ".*")));
        hunt(bug);
    }

    private void hunt(PlantedBug bug) throws Exception {
        Mutant mutant = Mutant.with(bug, folder);
        for (long seed = 1; seed <= SEEDS_MAX; seed++) {
            Optional<AssertionError> finding = mutant.simulate(seed);
            if (finding.isPresent()) {
                ChaosRun.of(seed); // The same seed passes without the bug.
                System.out.printf(
                        "%s: %s%n",
                        bug, finding.get().getMessage().lines().findFirst().orElseThrow());
                return;
            }
        }
        fail("%s went unnoticed in %d seeds", bug, SEEDS_MAX);
    }
}
