package dev.millrace.cli;

import static dev.millrace.cli.Words.format;

import dev.millrace.bench.Bench;
import dev.millrace.bench.Figures;
import dev.millrace.bench.Plan;
import dev.millrace.records.Codec;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace bench}. */
@Command(
        name = "bench",
        header = "Measure throughput and latency.",
        description =
                "Writes random bytes to a topic of its own with acks=all, reads them back, checks that each came once and in order, "
                        + "and deletes the topic. Flat out, latency is mostly time in the producer's buffer: give a --rate to measure it. "
                        + "Latency counts from when a record was due, so a stall counts in full.",
        footerHeading = Main.EXAMPLES,
        footer = {
            "  millrace bench",
            "  millrace bench --rate 1000 --size 100",
            "  millrace bench --producers 4 --partitions 24 --set durability=replicated"
        })
final class BenchCommand extends ClientCommand {
    private static final Duration CLEAN_UP_MAX = Duration.ofSeconds(15);
    private static final double KEPT_UP_SHARE = 0.95;

    @Option(names = "--size", paramLabel = "BYTES", description = "Of each record's value. Default: ${DEFAULT-VALUE}.")
    private int recordBytes = 1024;

    @Option(
            names = {"-p", "--partitions"},
            paramLabel = "COUNT",
            description = "Default: ${DEFAULT-VALUE}.")
    private int partitions = 6;

    @Option(names = "--producers", paramLabel = "COUNT", description = "Default: ${DEFAULT-VALUE}.")
    private int producers = 1;

    @Option(
            names = "--rate",
            paramLabel = "RECORDS",
            description = "A second, of all producers together. Default: flat out.")
    private long rate;

    @Option(names = "--codec", paramLabel = "CODEC", description = "none, gzip, snappy, lz4 or zstd. Default: none.")
    private Codec codec = Codec.NONE;

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "Load that is not measured. Default: ${DEFAULT-VALUE}.")
    private int warmUpSeconds = 5;

    @Option(names = "--duration", paramLabel = "SECONDS", description = "Load that is. Default: ${DEFAULT-VALUE}.")
    private int seconds = 10;

    @Option(names = "--set", paramLabel = "NAME=VALUE", description = "A setting for the topic. May be repeated.")
    private Map<String, String> settings = new LinkedHashMap<>();

    BenchCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException, InterruptedException {
        Bench bench = new Bench(plan(), cluster::connect);
        var signal = new StopSignal(
                bench::stop,
                CLEAN_UP_MAX,
                () -> terminal.report(
                        "The cluster does not answer. Later, run: millrace topic delete " + bench.topic()));
        try (signal) {
            Figures figures = bench.run((second, isWarmUp, lastSecond) -> {
                if (second == 1) {
                    terminal.err().println("Writing to " + bench.topic() + ", which is deleted at the end.");
                }
                showProgress(second, isWarmUp, lastSecond);
            });
            if (figures.recordsPerSecond() > 0) {
                terminal.println(summary(figures));
            }
            terminal.println(
                    format("All %,d acknowledged records were read once and in order.", bench.recordsAcknowledged()));
        }
    }

    private Plan plan() {
        try {
            return new Plan(recordBytes, partitions, producers, rate, codec, warmUpSeconds, seconds, settings);
        } catch (IllegalArgumentException e) {
            throw new Misuse(String.valueOf(e.getMessage()));
        }
    }

    private void showProgress(int second, boolean isWarmUp, Figures figures) {
        terminal.err()
                .println(format(
                        "%3d s %,10.0f records/s %8.1f MiB/s   end to end p50 %7.2f ms, p99 %7.2f ms%s",
                        second,
                        figures.recordsPerSecond(),
                        mebibytesPerSecond(figures),
                        figures.endToEnd().p50Ms(),
                        figures.endToEnd().p99Ms(),
                        isWarmUp ? "  (warm-up)" : ""));
    }

    private String summary(Figures figures) {
        LatencyTable table = new LatencyTable("LATENCY")
                .row("acknowledged", figures.acknowledged())
                .row("end to end", figures.endToEnd());
        boolean fellBehind = figures.recordsPerSecond() < KEPT_UP_SHARE * rate;
        return format(
                "\nThroughput: %,.0f records/s, %,.1f MiB/s\n\n%s\n%s",
                figures.recordsPerSecond(),
                mebibytesPerSecond(figures),
                table,
                fellBehind
                        ? "\nThe rate was not reached. Records still due at the end were not sent, so latency is understated."
                        : "");
    }

    private double mebibytesPerSecond(Figures figures) {
        return figures.recordsPerSecond() * recordBytes / (1 << 20);
    }
}
