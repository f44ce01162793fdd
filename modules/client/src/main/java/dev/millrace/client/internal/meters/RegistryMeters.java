package dev.millrace.client.internal.meters;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.StoredRecord;
import dev.millrace.proto.ErrorCode;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.List;

/**
 * Meters in a Micrometer registry. There are only counters and timers, so clients of one name add up, and none is kept
 * alive by the registry. No label holds a topic, a partition or a group.
 */
public final class RegistryMeters implements Meters {
    private static final String PREFIX = "millrace.client.";

    private final MeterRegistry registry;
    private final String client;
    private final Counter writtenRecords;
    private final Counter writtenBytes;
    private final Timer batches;
    private final Counter retries;
    private final Counter fetchedBytes;
    private final Counter polledRecords;
    private final Timer age;
    private final Timer commits;
    private final Counter assigned;
    private final Counter revoked;
    private final Counter lost;

    public RegistryMeters(MeterRegistry registry, String client) {
        this.registry = registry;
        this.client = client;
        writtenRecords = counter("produce.records", "Records acknowledged");
        writtenBytes = counter("produce.bytes", "Bytes of acknowledged batches, after compression");
        batches = timer("produce.latency", "From a batch's first record to its acknowledgement");
        retries = counter("produce.retries", "Batches sent again");
        fetchedBytes = counter("consume.bytes", "Bytes of batches received, before decompression");
        polledRecords = counter("consume.records", "Records handed to the application");
        age = timer("consume.age", "The age of each poll's first record, by its timestamp");
        commits = timer("commit.latency", "From a commit to its acknowledgement");
        assigned = partitions("assigned");
        revoked = partitions("revoked");
        lost = partitions("lost");
    }

    @Override
    public void onWritten(int records, int bytes, long latencyMs) {
        writtenRecords.increment(records);
        writtenBytes.increment(bytes);
        batches.record(latencyMs, MILLISECONDS);
    }

    @Override
    public void onWriteFailed(int records, ErrorCode reason) {
        counter("produce.failures", "Records that failed", "reason", reason.name())
                .increment(records);
    }

    @Override
    public void onRetried() {
        retries.increment();
    }

    @Override
    public void onFetched(int bytes) {
        fetchedBytes.increment(bytes);
    }

    @Override
    public void onPolled(List<StoredRecord> records) {
        polledRecords.increment(records.size());
        if (!records.isEmpty() && records.get(0).timestampMs() >= 0) {
            long ageMs = registry.config().clock().wallTime() - records.get(0).timestampMs();
            age.record(Math.max(0, ageMs), MILLISECONDS);
        }
    }

    @Override
    public void onCommitted(long latencyMs) {
        commits.record(latencyMs, MILLISECONDS);
    }

    @Override
    public void onCommitFailed(ErrorCode reason) {
        counter("commit.failures", "Commits that failed", "reason", reason.name())
                .increment();
    }

    @Override
    public void onAssigned(int partitions) {
        assigned.increment(partitions);
    }

    @Override
    public void onRevoked(int partitions) {
        revoked.increment(partitions);
    }

    @Override
    public void onLost(int partitions) {
        lost.increment(partitions);
    }

    private Counter partitions(String change) {
        return counter("group.partitions", "Partitions that changed hands", "change", change);
    }

    private Counter counter(String name, String description, String... tags) {
        return Counter.builder(PREFIX + name)
                .description(description)
                .tag("client", client)
                .tags(tags)
                .register(registry);
    }

    private Timer timer(String name, String description) {
        return Timer.builder(PREFIX + name)
                .description(description)
                .tag("client", client)
                .register(registry);
    }
}
