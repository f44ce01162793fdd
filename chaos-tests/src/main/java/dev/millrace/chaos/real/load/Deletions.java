package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Admin;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/** An operator who deletes the older records of half of the partitions, and requires that they stay deleted. */
final class Deletions implements Workload {
    private static final String NAME = "the operator who deletes records";
    private static final double CALLS_PER_SECOND = 5;

    /** What stays, so that readers find something. */
    private static final long RECORDS_LEFT = 100;

    private final Admin admin;
    private final Ledger ledger;
    private final List<TopicPartition> partitions;
    private final RateLimiter pace = RateLimiter.create(CALLS_PER_SECOND);
    private final AtomicLong rounds = new AtomicLong();
    private final Repeater repeater;

    /** It relies on the SDK never to go back to a leader older than one that has answered it. */
    Deletions(Admin admin, Ledger ledger, Findings findings) {
        this.admin = admin;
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

    private void deleteSome() {
        pace.acquire();
        try {
            admin.startOffsets(partitions)
                    .await()
                    .forEach((partition, start) -> ledger.shownStart(NAME, partition.index(), start));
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
