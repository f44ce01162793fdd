package dev.millrace.bench;

import dev.millrace.client.Producer;
import dev.millrace.records.Codec;
import java.util.Map;

/** A topic, and one producer that writes stamped records to it behind a trial. */
final class Load {
    private final String topic;
    private final Latencies acknowledged = new Latencies();
    private final Runnable finish;

    /** Starts at once. A rate of 0 means flat out. */
    Load(TestStand stand, int partitions, int recordBytes, long recordsPerSecond) {
        var plan = new Plan(recordBytes, partitions, 1, recordsPerSecond, Codec.NONE, 0, 1, Map.of());
        topic = stand.createTopic(partitions);
        Producer producer = stand.connect()
                .producerBuilder()
                .codec(plan.codec())
                .deliveryTimeout(Bench.PATIENCE)
                .build();
        finish = stand.spawn(
                "bench-writer",
                end -> new Writer(plan, topic, 0, producer, acknowledged, end)
                        .run(Schedule.of(plan, 0, System.nanoTime())));
    }

    String topic() {
        return topic;
    }

    long recordsAcknowledged() {
        return acknowledged.count();
    }

    /** Of the acknowledgements since the last call. */
    Percentiles takeLatencies() {
        return acknowledged.takeInterval(false);
    }

    /** Returns once every record sent is acknowledged. */
    void finish() {
        finish.run();
    }
}
