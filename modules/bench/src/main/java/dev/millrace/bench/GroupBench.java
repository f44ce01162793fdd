package dev.millrace.bench;

import dev.millrace.client.Millrace;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Trials of consumer groups, each on topics and a group that it creates and deletes. Each blocks until it is done, and
 * throws {@link BenchFailure} if a check fails, or {@link CancellationException} after {@link #stop}.
 */
public final class GroupBench {
    /**
     * The gaps are between one partition's records, as the group's members get them.
     *
     * @param calmGaps before any member joins
     * @param stayingGaps during the joins, on partitions that keep their member
     * @param movingGaps from the old owner's last record to the new one's first
     */
    public record Joins(
            Percentiles firstRecord,
            Percentiles calmGaps,
            Percentiles stayingGaps,
            Percentiles movingGaps,
            long records) {}

    /**
     * How long it took for all members to have their shares, for one more to have its own, and for all to leave.
     *
     * @param drops how often a member lost its partitions, as happens when the cluster or the bench cannot keep up
     */
    public record Settling(long allMs, long oneMoreMs, long leavingMs, int drops) {}

    /** The producer beside the second measurement wrote {@code loadBytesPerSecond}. */
    public record Commits(Percentiles idle, Percentiles loaded, double loadBytesPerSecond) {}

    private final GroupPlan plan;
    private final Supplier<Millrace> connector;
    private final Consumer<String> progress;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /** {@code connector} gives a new client each time. {@code progress} hears lines for people. */
    public GroupBench(GroupPlan plan, Supplier<Millrace> connector, Consumer<String> progress) {
        this.plan = plan;
        this.connector = connector;
        this.progress = progress;
    }

    public Joins timeJoins() {
        return run(stand -> new JoinTrial(stand).run(plan.joins()));
    }

    public Settling timeSettling() {
        return run(stand -> new SettlingTrial(stand, plan.partitions()).run(plan.members()));
    }

    public Commits timeCommits() {
        return run(stand -> new CommitTrial(stand).run(plan.seconds()));
    }

    /** From any thread: has the trial clean up and end. */
    public void stop() {
        stopped.complete(null);
    }

    private <T> T run(Function<TestStand, T> trial) {
        try (TestStand stand = new TestStand(connector, progress, stopped)) {
            return trial.apply(stand);
        }
    }
}
