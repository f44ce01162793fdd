package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Admin;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import io.grpc.StatusRuntimeException;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** An operator who deletes the older records of half of the partitions, and requires that they stay deleted. */
final class Deletions implements Workload {
    private static final String NAME = "the operator who deletes records";
    private static final double CALLS_PER_SECOND = 5;

    /** What stays, so that readers find something. */
    private static final long RECORDS_LEFT = 100;

    private final Admin admin;
    private final List<Node> nodes;
    private final Ledger ledger;
    private final List<TopicPartition> partitions;
    private final RateLimiter pace = RateLimiter.create(CALLS_PER_SECOND);
    private final AtomicLong rounds = new AtomicLong();
    private final Repeater repeater;

    Deletions(Admin admin, List<Node> nodes, Ledger ledger, Findings findings) {
        this.admin = admin;
        this.nodes = nodes;
        this.ledger = ledger;
        this.partitions = SdkClients.partitionsOf(ledger.subject()).subList(0, Ledger.PARTITIONS / 2);
        this.repeater = new Repeater(NAME, findings, this::deleteSome, () -> {});
        repeater.start();
    }

    @Override
    public String name() {
        return NAME;
    }

    /** The round that is under way does not count. */
    @Override
    public BooleanSupplier progressFromNow() {
        long before = rounds.get();
        return () -> rounds.get() > before + 1;
    }

    @Override
    public BooleanSupplier drain() {
        return repeater.stop();
    }

    @Override
    public void close() {
        repeater.stopAndWait();
    }

    /**
     * A leader that is cut off may not know that it has been replaced, and tell an old start. But a deletion is answered
     * by a leader that a majority of the nodes follow, so one node of any majority leads to the true start.
     */
    private void checkStart(TopicPartition partition, long start) {
        if (start >= ledger.promisedStart(partition.index())) {
            ledger.shownStart(NAME, partition.index(), start);
            return;
        }
        LongSummaryStatistics starts = nodes.stream()
                .flatMapToLong(node -> startThrough(node, partition).stream())
                .summaryStatistics();
        if (starts.getCount() > nodes.size() / 2) {
            ledger.shownStart(NAME, partition.index(), starts.getMax());
        }
    }

    private static OptionalLong startThrough(Node node, TopicPartition partition) {
        try {
            return node.api().start(partition.topic(), partition.index());
        } catch (StatusRuntimeException unanswered) {
            return OptionalLong.empty();
        }
    }

    private void deleteSome() {
        pace.acquire();
        try {
            admin.startOffsets(partitions).await().forEach(this::checkStart);
            Map<TopicPartition, Long> below = new HashMap<>();
            admin.endOffsets(partitions).await().forEach((partition, end) -> {
                long offset = Math.max(0, end - RECORDS_LEFT);
                ledger.deleting(partition.index(), offset);
                below.put(partition, offset);
            });
            admin.deleteRecords(below)
                    .await()
                    .forEach((partition, start) -> ledger.deleted(
                            NAME, partition.index(), Objects.requireNonNull(below.get(partition)), start));
            rounds.incrementAndGet();
        } catch (MillraceException e) {
            if (!e.code().isRetriable()) {
                throw e;
            }
        }
    }
}
