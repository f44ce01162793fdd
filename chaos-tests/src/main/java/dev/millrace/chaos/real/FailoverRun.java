package dev.millrace.chaos.real;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.cluster.Teardown;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Admin;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.TopicSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Fills one coordinator with offsets, kills it straight after the last commit, and times its successors. */
public final class FailoverRun {
    /** The times count from the kill, and are those of {@code probes} groups that each commit at that moment. */
    public record Outcome(int probes, long firstCommitMs, long lastCommitMs, long wrongOffsets) {}

    private static final String TOPIC = "chaos-offsets";
    private static final TopicPartition PROBED = new TopicPartition(TOPIC, 0);
    /** Enough to fall on nearly every partition of offsets that the victim leads. */
    private static final int PROBES_MAX = 50;

    private static final int PROGRESS_STEPS = 10;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final int groupCount;
    private final int partitions;
    private final RunClock clock;
    private final Consumer<String> out;

    /** The victim's groups. */
    private final List<String> groups = new ArrayList<>();

    public FailoverRun(int groupCount, int partitions, RunClock clock, Consumer<String> out) {
        this.groupCount = groupCount;
        this.partitions = partitions;
        this.clock = clock;
        this.out = out;
    }

    /** Keeps the nodes' logs in the folder, and deletes their data. */
    public Outcome run(Path folder) {
        Path data = folder.resolve("data");
        Findings findings = new Findings(clock::nowMs);
        try (Teardown teardown = new Teardown()) {
            teardown.later(() -> Folders.delete(data));
            var layout = new ProcessCluster.Layout(data, folder, ProcessCluster.Network.DIRECT, 0);
            ProcessCluster cluster = new ProcessCluster(layout, clock, findings, teardown);
            cluster.found();
            cluster.createTopic(TopicSpec.named(TOPIC).partitions(partitions));
            Outcome outcome;
            try (Millrace millrace = cluster.connect()) {
                Admin admin = millrace.admin();
                Node victim = cluster.node(admin.describeQuorum().await().getLeaderId());
                store(admin, victim.id());
                outcome = killAndTime(cluster, victim, admin);
            }
            if (!findings.isClean()) {
                throw new IllegalStateException(findings.summary());
            }
            return outcome;
        }
    }

    private void store(Admin admin, int victim) {
        int step = Math.max(1, groupCount / PROGRESS_STEPS);
        long deadlineMs = clock.nowMs() + PATIENCE.toMillis();
        for (int tried = 0; groups.size() < groupCount; tried++) {
            clock.checkNotCancelled();
            String group = "chaos-" + tried;
            admin.setGroupOffsets(group, Map.of(PROBED, 0L)).await();
            if (admin.describeGroup(group).await().getCoordinator() == victim) {
                admin.setGroupOffsets(group, offsetsOf(groups.size())).await();
                groups.add(group);
                deadlineMs = clock.nowMs() + PATIENCE.toMillis();
                if (groups.size() % step == 0) {
                    out.accept((long) groups.size() * partitions + " offsets stored");
                }
            } else if (clock.nowMs() > deadlineMs) {
                throw new IllegalStateException("node " + victim + " coordinates no group");
            }
        }
    }

    /** No two are alike, so that an offset of another group or partition is noticed. */
    private Map<TopicPartition, Long> offsetsOf(int group) {
        Map<TopicPartition, Long> offsets = new LinkedHashMap<>();
        for (int index = 0; index < partitions; index++) {
            offsets.put(new TopicPartition(TOPIC, index), 1 + (long) group * partitions + index);
        }
        return offsets;
    }

    private Outcome killAndTime(ProcessCluster cluster, Node victim, Admin admin) {
        List<String> probes = groups.subList(0, Math.min(PROBES_MAX, groupCount));
        for (String probe : probes) {
            if (admin.describeGroup(probe).await().getCoordinator() != victim.id()) {
                throw new IllegalStateException(victim + " lost its groups before it was killed; is the machine busy?");
            }
        }
        out.accept("Killing " + victim);
        long killMs = clock.nowMs();
        cluster.kill(List.of(victim));
        List<CompletableFuture<Long>> commits = probes.stream()
                .map(probe -> commit(admin, probe, killMs + PATIENCE.toMillis()))
                .toList();
        LongSummaryStatistics times =
                commits.stream().mapToLong(commit -> commit.join() - killMs).summaryStatistics();
        long wrong = IntStream.range(0, groupCount)
                .mapToLong(group -> countWrong(admin, group, group < probes.size()))
                .sum();
        return new Outcome(probes.size(), times.getMin(), times.getMax(), wrong);
    }

    /** Completes with the time of the acknowledgement. */
    private CompletableFuture<Long> commit(Admin admin, String group, long deadlineMs) {
        return admin.setGroupOffsets(group, Map.of(PROBED, 0L))
                .thenApply(done -> clock.nowMs())
                .exceptionallyCompose(failure -> {
                    boolean mayRepeat = failure.getCause() instanceof MillraceException e && e.isOutcomeUnknown();
                    return mayRepeat && clock.nowMs() < deadlineMs
                            ? commit(admin, group, deadlineMs)
                            : failedFuture(failure);
                });
    }

    private long countWrong(Admin admin, int group, boolean wasProbed) {
        clock.checkNotCancelled();
        Map<TopicPartition, Long> expected = offsetsOf(group);
        if (wasProbed) {
            expected.put(PROBED, 0L);
        }
        Map<TopicPartition, Long> found = admin.groupOffsets(groups.get(group)).await();
        return expected.entrySet().stream()
                .filter(offset -> !offset.getValue().equals(found.get(offset.getKey())))
                .count();
    }
}
