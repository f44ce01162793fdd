package dev.millrace.cli;

import static dev.millrace.cli.Words.format;

import dev.millrace.bench.HistoryBench;
import dev.millrace.bench.HistoryPlan;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace bench history}. */
@Command(
        name = "history",
        header = "Measure lookups in a long log, and what reading and compacting cost producers.",
        description =
                "Grows one partition to each of --sizes, and times lookups by offset and by time. Then it times a steady "
                        + "producer: alone, and while a consumer reads the whole partition and another is compacted. "
                        + "Each replica needs room for the largest size and twice --compacted. The topics are deleted at the end.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace bench history", "  millrace bench history --sizes 100,1000 --compacted 200"})
final class BenchHistoryCommand extends BenchTrialsCommand {
    @Option(names = "--sizes", paramLabel = "MIB", split = ",", description = "Of the long log. Default: 1024,10240.")
    private List<Integer> sizesMib = List.of(1024, 10_240);

    @Option(
            names = "--compacted",
            paramLabel = "MIB",
            description = "Of the log that is compacted. Default: ${DEFAULT-VALUE}.")
    private int compactedMib = 1024;

    @Option(
            names = "--lookups",
            paramLabel = "COUNT",
            description = "Of each kind, at each size. Default: ${DEFAULT-VALUE}.")
    private int lookups = 1000;

    @Option(
            names = "--rate",
            paramLabel = "RECORDS",
            description = "A second, of the producer that is timed. Default: ${DEFAULT-VALUE}.")
    private int rate = 1000;

    @Option(
            names = "--duration",
            paramLabel = "SECONDS",
            description = "Of its warm-up, and of its time alone. Default: ${DEFAULT-VALUE}.")
    private int seconds = 15;

    BenchHistoryCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        HistoryPlan plan = plan(() -> new HistoryPlan(sizesMib, compactedMib, lookups, rate, seconds));
        var bench = new HistoryBench(plan, cluster::connect, terminal.err()::println);
        runTrials(bench::stop, () -> {
            HistoryBench.Findings findings = bench.run();
            terminal.println("\n" + summary(findings.lookups()) + "\n\n" + summary(findings.disturbance()));
        });
    }

    private static String summary(List<HistoryBench.Lookups> sizes) {
        var table = new LatencyTable("LOOKUPS");
        sizes.forEach(size -> table.row(format("by offset in %,d MiB", size.sizeMib()), size.byOffset()));
        sizes.forEach(size -> table.row(format("by time in %,d MiB", size.sizeMib()), size.byTime()));
        return table + "\nEach lookup found its record.";
    }

    private String summary(HistoryBench.Disturbance figures) {
        var table = new LatencyTable("PRODUCE")
                .row("alone", figures.alone())
                .row("beside the reader and the cleaner", figures.besideBoth());
        if (figures.besideReader().count() >= rate) {
            table.row("then beside the reader", figures.besideReader());
        }
        return table
                + format(
                        "\nThe reader read the whole log in order, at %,.0f MiB/s. The leader compacted %,d MiB in %,.1f s.",
                        figures.readMibPerSecond(), compactedMib, figures.compactionSeconds());
    }
}
