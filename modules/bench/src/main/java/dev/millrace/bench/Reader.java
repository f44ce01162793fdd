package dev.millrace.bench;

import static java.util.Objects.requireNonNull;

import dev.millrace.client.Consumer;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Reads the bench's topic, and times and checks each record. For one thread at a time. */
final class Reader {
    private final Consumer consumer;
    private final List<TopicPartition> partitions;
    private final OrderCheck order;
    private final Latencies endToEnd;

    Reader(Plan plan, String topic, Consumer consumer, Latencies endToEnd) {
        this.consumer = consumer;
        this.endToEnd = endToEnd;
        order = new OrderCheck(plan.producers(), plan.partitions());
        partitions = consumer.partitionsOf(topic);
        consumer.assign(partitions);
    }

    void readUntil(BooleanSupplier isDone) {
        while (!isDone.getAsBoolean()) {
            poll(Bench.END_CHECK);
        }
    }

    /** Reads all that the topic holds, and throws {@link BenchFailure} unless that is {@code acknowledged} records. */
    void readRest(long acknowledged) {
        long stored = consumer.endOffsets(partitions).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        boolean isMoving = true;
        while (isMoving && endToEnd.count() < stored) {
            isMoving = poll(Bench.PATIENCE);
        }
        if (endToEnd.count() != acknowledged) {
            throw new BenchFailure(
                    acknowledged + " records were acknowledged, but " + endToEnd.count() + " could be read");
        }
    }

    private boolean poll(Duration timeout) {
        List<StoredRecord> records = consumer.poll(timeout);
        long nowNanos = System.nanoTime();
        for (StoredRecord record : records) {
            Stamp stamp = Stamp.of(requireNonNull(record.value()));
            order.read(record.partition().index(), record.offset(), stamp);
            endToEnd.record(nowNanos - stamp.dueNanos());
        }
        return !records.isEmpty();
    }
}
