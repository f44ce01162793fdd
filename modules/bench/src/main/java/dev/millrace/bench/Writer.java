package dev.millrace.bench;

import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/** One producer's load: stamped records of random bytes, to each partition in turn. Runs on a thread of its own. */
final class Writer {
    /** Values are cut from this many random bytes: more than a batch, so that no codec finds a repeat. */
    private static final int NOISE_BYTES = 4 << 20;

    private final Plan plan;
    private final String topic;
    private final int id;
    private final Producer producer;
    private final Latencies acknowledged;
    private final CompletableFuture<Void> end;

    /** Writes until {@code end} completes, and fails it if a record fails. */
    Writer(Plan plan, String topic, int id, Producer producer, Latencies acknowledged, CompletableFuture<Void> end) {
        this.plan = plan;
        this.topic = topic;
        this.id = id;
        this.producer = producer;
        this.acknowledged = acknowledged;
        this.end = end;
        producer.partitionCount(topic); // so that the first record does not wait for the look-up
    }

    /** Returns once every record sent has an outcome. */
    void run(Schedule schedule) {
        byte[] noise = new byte[NOISE_BYTES + plan.recordBytes()];
        new SplittableRandom().nextBytes(noise);
        byte[] value = new byte[plan.recordBytes()];
        for (long record = 0; !end.isDone(); ) {
            long nowNanos = System.nanoTime();
            long dueNanos = schedule.dueNanos(record, nowNanos);
            if (dueNanos - nowNanos > 0) {
                LockSupport.parkNanos(Math.min(dueNanos - nowNanos, Bench.END_CHECK.toNanos()));
            } else {
                System.arraycopy(noise, (int) (record * value.length % NOISE_BYTES), value, 0, value.length);
                new Stamp(id, record / plan.partitions(), dueNanos).writeTo(value);
                send((int) ((record++ + id) % plan.partitions()), value, dueNanos);
            }
        }
        producer.flush();
    }

    @SuppressWarnings("NullAway") // On JDK 17 it cannot see, in a class file, that an array parameter is nullable.
    private void send(int partition, byte[] value, long dueNanos) {
        var unused = producer.send(new NewRecord(topic, partition, NewRecord.NOW, null, value, List.of()))
                .whenComplete((receipt, failure) -> {
                    if (failure == null) {
                        acknowledged.record(System.nanoTime() - dueNanos);
                    } else {
                        end.obtrudeException(failure); // also for a record that fails after the end
                    }
                });
    }
}
