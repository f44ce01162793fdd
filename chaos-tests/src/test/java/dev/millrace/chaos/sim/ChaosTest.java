package dev.millrace.chaos.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Random clusters under random faults: a fixed set of seeds, or the one that {@code -Dchaos.seed} names. */
class ChaosTest {
    private static final int SEEDS = 50;
    private static final int SEEDS_MAX = 400;

    /** Any change to the product changes what each seed does, so it goes on past the set until nothing is missing. */
    @Test
    @DisabledIfSystemProperty(named = "chaos.seed", matches = ".*")
    void guaranteesHoldUnderEveryKindOfFault() {
        var tally = new Tally();
        for (long seed = 1;
                seed <= SEEDS || (seed <= SEEDS_MAX && !tally.missing().isEmpty());
                seed++) {
            tally.addAll(ChaosRun.of(seed).tally());
        }
        assertThat(tally.missing()).isEmpty();
    }

    @Test
    @EnabledIfSystemProperty(named = "chaos.seed", matches = ".*")
    void guaranteesHoldForTheGivenSeed() {
        assertThatNoException().isThrownBy(() -> ChaosRun.of(Long.getLong("chaos.seed")));
    }

    @Test
    @DisabledIfSystemProperty(named = "chaos.seed", matches = ".*")
    void seedsReplayExactlyInAnotherJvm(@TempDir Path folder) throws Exception {
        Path output = folder.resolve("output");
        Process other = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        OtherJvm.class.getName(),
                        "--seeds=4",
                        "--threads=2")
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            long digest = LongStream.rangeClosed(1, 4)
                    .map(seed -> ChaosRun.of(seed).digest())
                    .sum();
            assertThat(other.waitFor(3, TimeUnit.MINUTES)).isTrue();
            assertThat(Files.readString(output, UTF_8))
                    .contains("4 of 4 seeds, 0 failed", String.format(Locale.ROOT, "digest %016x", digest));
            assertThat(other.exitValue()).isZero();
        } finally {
            other.destroyForcibly();
        }
    }

    static final class OtherJvm {
        public static void main(String[] args) {
            System.exit(new CommandLine(new SimulateCommand()).execute(args));
        }

        private OtherJvm() {}
    }
}
