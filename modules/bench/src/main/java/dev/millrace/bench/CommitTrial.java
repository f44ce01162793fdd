package dev.millrace.bench;

import static java.util.stream.Collectors.toMap;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.GroupConsumer;
import dev.millrace.client.TopicPartition;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One member commits at a fixed rate, on an idle cluster and then beside a producer that runs flat out. */
final class CommitTrial {
    private static final int PARTITIONS = 6;
    private static final int LOAD_RECORD_BYTES = 1024;
    private static final int COMMITS_PER_SECOND = 100;
    /** This share of the measured time comes before it, unmeasured. */
    private static final int WARM_UP_DIVISOR = 5;

    private final TestStand stand;
    private final GroupConsumer member;
    private long offset;

    CommitTrial(TestStand stand) {
        this.stand = stand;
        String topic = stand.createTopic(PARTITIONS);
        this.member = stand.connect()
                .groupConsumerBuilder(stand.group())
                .topics(topic)
                .manualCommit()
                .build();
    }

    GroupBench.Commits run(int seconds) {
        stand.await("the member's partitions", () -> {
            member.poll(Duration.ZERO);
            return member.assignment().size() == PARTITIONS;
        });
        long commits = (long) seconds * COMMITS_PER_SECOND;
        stand.say("Timing the commits of group " + stand.group() + ", with nothing else going on");
        time(commits / WARM_UP_DIVISOR);
        Percentiles idle = time(commits);

        stand.say("Timing them beside a producer that runs flat out");
        Load load = new Load(stand, PARTITIONS, LOAD_RECORD_BYTES, 0);
        time(commits / WARM_UP_DIVISOR);
        long startNanos = System.nanoTime();
        long before = load.recordsAcknowledged();
        Percentiles loaded = time(commits);
        double bytesPerSecond =
                1e9 * LOAD_RECORD_BYTES * (load.recordsAcknowledged() - before) / (System.nanoTime() - startNanos);
        load.finish();

        Map<TopicPartition, CommittedOffset> stored =
                stand.admin().groupCommits(stand.group()).await();
        if (!stored.equals(offsets())) {
            throw new BenchFailure("The last commit was of offset " + offset + ", but the group has " + stored);
        }
        return new GroupBench.Commits(idle, loaded, bytesPerSecond);
    }

    /** No commit waits for the one before, and each counts from when it was due. */
    private Percentiles time(long commits) {
        Latencies latencies = new Latencies();
        var schedule = new Schedule(System.nanoTime(), (double) TimeUnit.SECONDS.toNanos(1) / COMMITS_PER_SECOND);
        CompletableFuture<Void> all = CompletableFuture.completedFuture(null);
        for (long commit = 0; commit < commits; commit++) {
            long dueNanos = schedule.dueNanos(commit, 0);
            stand.waitUntil(dueNanos);
            offset++;
            all = CompletableFuture.allOf(
                    all, member.commitAsync(offsets()).thenRun(() -> latencies.record(System.nanoTime() - dueNanos)));
            member.poll(Duration.ZERO);
            stand.sayNowAndThen(() -> latencies.count() + " of " + commits + " commits");
        }
        all.join();
        return latencies.takeInterval(true);
    }

    /** Past the end of the empty topic, which a coordinator does not mind. */
    private Map<TopicPartition, CommittedOffset> offsets() {
        return member.assignment().stream()
                .collect(toMap(partition -> partition, partition -> CommittedOffset.at(offset)));
    }
}
