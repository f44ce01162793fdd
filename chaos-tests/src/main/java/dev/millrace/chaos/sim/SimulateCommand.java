package dev.millrace.chaos.sim;

import com.google.errorprone.annotations.FormatMethod;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code millrace chaos simulate}. */
@Command(
        name = "simulate",
        description = "Runs whole clusters under faults in virtual time, one for each seed, and checks the guarantees.",
        sortOptions = false)
public final class SimulateCommand implements Callable<Integer> {
    /** From this many seeds on, a fault or rare path that never came up is a failure. */
    private static final int LONG_RUN_SEEDS = 500;

    private static final long PROGRESS_SECONDS = 10;

    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Option(names = "--seed", paramLabel = "N", description = "The first seed. Default: 1.")
    private @Nullable Long firstSeed;

    @Option(names = "--seeds", paramLabel = "COUNT", description = "How many to run. Default: 500, or 1 with --seed.")
    private @Nullable Integer seeds;

    @Option(names = "--threads", paramLabel = "COUNT", description = "Default: one for each core.")
    private int threads = Runtime.getRuntime().availableProcessors();

    @Option(
            names = "--faults",
            paramLabel = "KIND",
            split = ",",
            description = "Only these kinds, of ${COMPLETION-CANDIDATES}. Default: all.")
    private List<Fault> faults = new ArrayList<>();

    @Option(names = "--log", description = "Prints the nodes' logs and each fault, with virtual times. For one seed.")
    private boolean log;

    @Override
    public Integer call() throws InterruptedException, ExecutionException {
        int count = seeds != null ? seeds : firstSeed != null ? 1 : LONG_RUN_SEEDS;
        if (count < 1 || threads < 1 || (log && count > 1)) {
            throw new CommandLine.ParameterException(
                    spec.commandLine(), "--seeds and --threads must be at least 1, and --log needs a single --seed");
        }
        RunLogs.configure(log);
        Set<Fault> allowed = faults.isEmpty() ? EnumSet.allOf(Fault.class) : EnumSet.copyOf(faults);
        var campaign = new Campaign(Objects.requireNonNullElse(firstSeed, 1L), count, allowed, this::printFailure);
        run(campaign, count);
        printCounts(campaign.tally());
        print("digest %016x", campaign.digest());

        List<Enum<?>> missing =
                count >= LONG_RUN_SEEDS && faults.isEmpty() ? campaign.tally().missing() : List.of();
        if (!missing.isEmpty()) {
            print("Never came up: %s", missing);
        }
        List<Long> failed = campaign.failedSeeds();
        if (!failed.isEmpty()) {
            print("Failed seeds: %s", failed);
            String only = faults.stream().map(fault -> " --faults " + fault).collect(Collectors.joining());
            print("To replay one: millrace chaos simulate --seed %d --log%s", failed.get(0), only);
        }
        return missing.isEmpty() && failed.isEmpty() ? 0 : 1;
    }

    private void run(Campaign campaign, int count) throws InterruptedException, ExecutionException {
        long startNanos = System.nanoTime();
        int used = Math.min(threads, count);
        ExecutorService pool = Executors.newFixedThreadPool(used);
        List<Future<?>> workers = new ArrayList<>();
        for (int i = 0; i < used; i++) {
            workers.add(pool.submit(campaign::work));
        }
        pool.shutdown();
        for (boolean over = false; !over; ) {
            over = pool.awaitTermination(PROGRESS_SECONDS, TimeUnit.SECONDS);
            double minutes = (System.nanoTime() - startNanos) / 60e9;
            print(
                    "%d of %d seeds, %d failed, %.0f seeds a minute",
                    campaign.done(), count, campaign.failedSeeds().size(), campaign.done() / minutes);
        }
        for (Future<?> worker : workers) {
            worker.get();
        }
    }

    private void printFailure(long seed, AssertionError error) {
        if (log) {
            error.printStackTrace(spec.commandLine().getOut());
        } else {
            print("%s", Objects.toString(error.getMessage()).lines().findFirst().orElse("seed " + seed));
        }
    }

    private void printCounts(Tally tally) {
        print("Faults that fired:");
        Stream.of(Fault.values()).forEach(fault -> print("  %-32s %,12d", fault, tally.count(fault)));
        print("Rare paths reached:");
        Stream.of(RarePath.values()).forEach(path -> print("  %-32s %,12d", path, tally.count(path)));
    }

    @FormatMethod
    private void print(String format, Object... values) {
        PrintWriter out = spec.commandLine().getOut();
        out.println(String.format(Locale.ROOT, format, values));
        out.flush();
    }
}
