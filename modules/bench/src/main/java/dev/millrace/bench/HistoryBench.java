package dev.millrace.bench;

import dev.millrace.client.Millrace;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Trials of a long log, on topics that it creates and deletes. */
public final class HistoryBench {
    /**
     * Lookups in a log of one size.
     *
     * @param byOffset from a consumer's seek to its first record
     */
    public record Lookups(int sizeMib, Percentiles byOffset, Percentiles byTime) {}

    /**
     * How long a producer waited for its acknowledgements.
     *
     * @param besideBoth until a few seconds after the cleaner was done
     * @param besideReader from then until the reader had read the whole log; of no records if it had by then
     */
    public record Disturbance(
            Percentiles alone,
            Percentiles besideBoth,
            Percentiles besideReader,
            double readMibPerSecond,
            double compactionSeconds) {}

    /** What a run found, with the lookups in order of size. */
    public record Findings(List<Lookups> lookups, Disturbance disturbance) {}

    private final HistoryPlan plan;
    private final Supplier<Millrace> connector;
    private final Consumer<String> progress;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /** {@code connector} gives a new client each time. {@code progress} hears lines for people. */
    public HistoryBench(HistoryPlan plan, Supplier<Millrace> connector, Consumer<String> progress) {
        this.plan = plan;
        this.connector = connector;
        this.progress = progress;
    }

    /**
     * Blocks until it is done.
     *
     * @throws BenchFailure if a lookup or a read gives the wrong record
     * @throws CancellationException after {@link #stop}
     */
    public Findings run() {
        try (TestStand stand = new TestStand(connector, progress, stopped)) {
            var archive = new Archive(stand);
            List<Lookups> lookups = new ArrayList<>();
            for (int sizeMib : plan.sizesMib()) {
                archive.growTo(sizeMib);
                lookups.add(new LookupTrial(stand, archive).run(plan.lookups()));
            }
            return new Findings(lookups, new DisturbanceTrial(stand, archive).run(plan));
        }
    }

    /** From any thread: has the run clean up and end. */
    public void stop() {
        stopped.complete(null);
    }
}
