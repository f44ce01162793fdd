package dev.millrace.chaos.real;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.UncheckedExecutionException;
import dev.millrace.chaos.real.cluster.Folders;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.ProcessCluster;
import dev.millrace.chaos.real.cluster.RunClock;
import dev.millrace.chaos.real.cluster.Teardown;
import dev.millrace.chaos.real.load.Ledger;
import dev.millrace.chaos.real.load.Payload;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Millrace;
import dev.millrace.client.Producer;
import dev.millrace.client.TopicSpec;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Fills a cluster, kills a node straight after the last write, and times its return. */
public final class RestartRun {
    /** Each counts from the launch of the process. */
    public record Times(long readyMs, long servingMs, long inSyncMs) {}

    /** Its only replica is on the victim, so that no other node can answer in its stead. */
    private static final String OWN_TOPIC = "chaos-own";

    private static final int VICTIM = 1;
    private static final int RECORDS_PER_STEP = 10_000;
    private static final long GIGABYTE = 1_000_000_000;
    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final Path folder;
    private final RunClock clock;
    private final Consumer<String> out;

    public RestartRun(Path folder, RunClock clock, Consumer<String> out) {
        this.folder = folder;
        this.clock = clock;
        this.out = out;
    }

    /** Stores this much on each node, and deletes it again. */
    public Times run(long bytes) {
        Path data = folder.resolve("data");
        Findings findings = new Findings(clock::nowMs);
        try (Teardown teardown = new Teardown()) {
            teardown.later(() -> Folders.delete(data));
            var layout = new ProcessCluster.Layout(data, folder, ProcessCluster.Network.DIRECT, 0);
            ProcessCluster cluster = new ProcessCluster(layout, clock, findings, teardown);
            cluster.found();
            cluster.createTopic(TopicSpec.named(Ledger.TOPIC).partitions(Ledger.PARTITIONS));
            cluster.createTopic(TopicSpec.named(OWN_TOPIC).assignments(List.of(List.of(VICTIM))));
            store(cluster, bytes);
            await("have every replica in sync", () -> cluster.whyNotWhole().isEmpty());
            Times times = killAndTime(cluster);
            if (!findings.isClean()) {
                throw new IllegalStateException(findings.summary());
            }
            return times;
        }
    }

    private void store(ProcessCluster cluster, long bytes) {
        try (Millrace millrace = cluster.connect()) {
            Producer producer = millrace.producer();
            CompletableFuture<?>[] step = new CompletableFuture<?>[RECORDS_PER_STEP];
            long stepBytes = (long) RECORDS_PER_STEP * Payload.BYTES;
            int value = 0;
            for (long stored = stepBytes; stored < bytes + stepBytes; stored += stepBytes) {
                clock.checkNotCancelled();
                for (int i = 0; i < step.length; i++) {
                    step[i] = producer.send(Ledger.TOPIC, null, Payload.of(value++));
                }
                CompletableFuture.allOf(step).join();
                if (stored % GIGABYTE < stepBytes) {
                    out.accept(stored / GIGABYTE + " GB stored");
                }
            }
        }
    }

    private Times killAndTime(ProcessCluster cluster) {
        Node victim = cluster.node(VICTIM);
        cluster.kill(List.of(victim));
        long launchMs = clock.nowMs();
        victim.start();
        long readyMs = await("have " + victim + " ready", victim::isReady) - launchMs;
        long servingMs = await("serve through " + victim, () -> serves(victim)) - launchMs;
        long inSyncMs = await("become whole", () -> cluster.whyNotWhole().isEmpty()) - launchMs;
        return new Times(readyMs, servingMs, inSyncMs);
    }

    private static boolean serves(Node node) {
        try {
            for (String topic : List.of(OWN_TOPIC, Ledger.TOPIC)) {
                long offset = requireNonNull(Futures.getUnchecked(node.api().produce(topic, 0, Payload.of(0))))
                        .getPlacements(0)
                        .getOffset();
                if (node.api().fetch(topic, 0, offset).getRecordsCount() == 0) {
                    return false;
                }
            }
            return true;
        } catch (StatusRuntimeException | UncheckedExecutionException e) {
            return false;
        }
    }

    /** Returns the time at which the condition held. */
    private long await(String what, BooleanSupplier condition) {
        if (!clock.await(PATIENCE, condition)) {
            throw new IllegalStateException(
                    "the cluster did not " + what + " within " + PATIENCE.toMinutes() + " minutes");
        }
        return clock.nowMs();
    }
}
