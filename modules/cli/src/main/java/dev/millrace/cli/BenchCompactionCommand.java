package dev.millrace.cli;

import static dev.millrace.cli.Words.format;

import dev.millrace.bench.CompactionBench;
import dev.millrace.bench.CompactionPlan;
import dev.millrace.records.Codec;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code millrace bench compaction}. */
@Command(
        name = "compaction",
        header = "Measure the compaction of many keys.",
        description =
                "Needs no cluster: it runs a node's storage in this process, in a folder that it deletes. It writes each key "
                        + "once and every other key again, times one pass of the cleaner, and checks every record that is left.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace bench compaction",
            "  MILLRACE_JAVA_OPTS=-Xmx512m millrace bench compaction --keys 20000000"
        })
final class BenchCompactionCommand implements Callable<Integer> {
    private static final Duration CLEAN_UP_MAX = Duration.ofSeconds(30);
    private static final double MIB = 1 << 20;

    private final Terminal terminal;

    @Spec
    @SuppressWarnings("NullAway.Init") // set by picocli
    private CommandSpec command;

    @Option(names = "--keys", paramLabel = "COUNT", description = "All distinct. Default: ${DEFAULT-VALUE}.")
    private long keys = 2_000_000;

    @Option(names = "--key-size", paramLabel = "BYTES", description = "Default: ${DEFAULT-VALUE}.")
    private int keyBytes = 16;

    @Option(names = "--size", paramLabel = "BYTES", description = "Of each record's value. Default: ${DEFAULT-VALUE}.")
    private int valueBytes = 50;

    @Option(names = "--codec", paramLabel = "CODEC", description = "none, gzip, snappy, lz4 or zstd. Default: none.")
    private Codec codec = Codec.NONE;

    @Option(names = "--throttled", description = "Keep to a node's default rate. Default: flat out.")
    private boolean throttled;

    @Option(names = "--dir", paramLabel = "FOLDER", description = "On the disk to use. Default: ${DEFAULT-VALUE}.")
    private Path parent = Path.of(System.getProperty("java.io.tmpdir"));

    BenchCompactionCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() throws IOException {
        CompactionPlan plan =
                BenchTrialsCommand.plan(command, () -> new CompactionPlan(keys, keyBytes, valueBytes, codec));
        if (!Files.isDirectory(parent)) {
            throw new Misuse("--dir names no folder: " + parent);
        }
        CleanerSettings defaults = CleanerSettings.DEFAULTS;
        var settings = throttled ? defaults : new CleanerSettings(true, Long.MAX_VALUE, defaults.memoryBytes(), 0);
        var bench = new CompactionBench(plan, settings, terminal.err()::println);
        var signal = new StopSignal(
                bench::stop, CLEAN_UP_MAX, () -> terminal.report("The disk does not answer. Later, delete the folder"));
        try (signal;
                ScratchFolder folder = ScratchFolder.createIn(parent)) {
            terminal.println(summary(plan, bench.run(folder.path())));
        } catch (CancellationException stopped) {
            // By a signal, which sets the exit code.
        }
        return 0;
    }

    private static String summary(CompactionPlan plan, CompactionBench.Report report) {
        double seconds = report.took().toNanos() / 1e9;
        return format(
                "\nCompacted %,d records with %,d distinct keys in %.2f s, %.3f s for each million keys, "
                        + "in a heap of %,.0f MiB.\n"
                        + "The log went from %,.0f to %,.0f MiB. The cleaner read and wrote %,.0f MiB, at %,.0f MiB/s.\n"
                        + "Each key's last record is at its offset, and no other record is left.",
                plan.records(),
                plan.keys(),
                seconds,
                seconds * 1e6 / plan.keys(),
                Runtime.getRuntime().maxMemory() / MIB,
                report.bytesBefore() / MIB,
                report.bytesAfter() / MIB,
                report.movedBytes() / MIB,
                report.movedBytes() / MIB / seconds);
    }
}
