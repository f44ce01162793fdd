package dev.millrace.cli;

import static dev.millrace.cli.Words.format;

import dev.millrace.bench.GroupBench;
import dev.millrace.bench.GroupPlan;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code millrace bench groups}. */
@Command(
        name = "groups",
        header = "Measure joins, rebalances and commits.",
        description =
                "Runs three trials, on topics and groups of its own, which it deletes. 'join' times a new member's "
                        + "first record, and the gaps that the others see. 'settle' times many members that join at once. "
                        + "'commit' times commits, alone and beside a producer that runs flat out.",
        footerHeading = Main.EXAMPLES,
        footer = {"  millrace bench groups", "  millrace bench groups --only settle --members 100 --partitions 1000"})
final class BenchGroupsCommand extends BenchTrialsCommand {
    enum Trial {
        JOIN,
        SETTLE,
        COMMIT
    }

    @Option(names = "--only", paramLabel = "TRIAL", split = ",", description = "join, settle or commit. Default: all.")
    private List<Trial> trials = List.of(Trial.values());

    @Option(names = "--joins", paramLabel = "COUNT", description = "For 'join'. Default: ${DEFAULT-VALUE}.")
    private int joins = 100;

    @Option(names = "--members", paramLabel = "COUNT", description = "For 'settle'. Default: ${DEFAULT-VALUE}.")
    private int members = 1_000;

    @Option(
            names = {"-p", "--partitions"},
            paramLabel = "COUNT",
            description = "For 'settle'; more than --members. Default: ${DEFAULT-VALUE}.")
    private int partitions = 10_000;

    @Option(
            names = "--duration",
            paramLabel = "SECONDS",
            description = "Of each half of 'commit'. Default: ${DEFAULT-VALUE}.")
    private int seconds = 10;

    BenchGroupsCommand(Terminal terminal) {
        super(terminal);
    }

    @Override
    void run() throws IOException {
        GroupPlan plan = plan(() -> new GroupPlan(joins, members, partitions, seconds));
        GroupBench bench = new GroupBench(plan, cluster::connect, terminal.err()::println);
        runTrials(bench::stop, () -> {
            for (Trial trial : trials) {
                terminal.println("\n" + run(trial, bench) + "\n");
            }
        });
    }

    private String run(Trial trial, GroupBench bench) {
        return switch (trial) {
            case JOIN -> summary(bench.timeJoins());
            case SETTLE -> summary(bench.timeSettling());
            case COMMIT -> summary(bench.timeCommits());
        };
    }

    private static String summary(GroupBench.Joins figures) {
        return new LatencyTable("JOINS")
                        .row("to the first record", figures.firstRecord())
                        .row("gap before any join", figures.calmGaps())
                        .row("gap where a partition stays", figures.stayingGaps())
                        .row("gap where a partition moves", figures.movingGaps())
                + format("\nAll %,d records were read once and in order.", figures.records());
    }

    private String summary(GroupBench.Settling figures) {
        return format(
                "%,d members settled on %,d partitions in %,d ms, and with one more in %,d ms. All left in %,d ms.\n"
                        + "Each partition had one owner, which read a record from it. Members were dropped %,d times.",
                members, partitions, figures.allMs(), figures.oneMoreMs(), figures.leavingMs(), figures.drops());
    }

    private static String summary(GroupBench.Commits figures) {
        return new LatencyTable("COMMITS")
                        .row("idle", figures.idle())
                        .row(format("beside %,.0f MiB/s", figures.loadBytesPerSecond() / (1 << 20)), figures.loaded())
                + "\nThe group has the last commit.";
    }
}
