package dev.millrace.chaos.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Random clusters under random faults: a fixed set of seeds, or the one that {@code -Dchaos.seed} names. */
class ChaosTest {
    private static final int SEEDS = 100;

    @TestFactory
    Stream<DynamicTest> guaranteesHold() {
        Long only = Long.getLong("chaos.seed");
        var tally = new Tally();
        Stream<DynamicTest> runs = (only == null ? LongStream.rangeClosed(1, SEEDS) : LongStream.of(only))
                .mapToObj(seed -> DynamicTest.dynamicTest(
                        "seed " + seed, () -> tally.addAll(ChaosRun.of(seed).tally())));
        var coverage = DynamicTest.dynamicTest(
                "every fault fired and every rare path was taken",
                () -> assertThat(tally.missing()).isEmpty());
        return only == null ? Stream.concat(runs, Stream.of(coverage)) : runs;
    }

    @Test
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
