package dev.millrace.bench;

import dev.millrace.client.Consumer;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.SettingChange;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.records.Codec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A partition of old records of 1 KiB, which nothing deletes. Their timestamps rise by a millisecond with each offset,
 * and each key is written twice running, so that compaction leaves the odd offsets.
 */
final class Archive {
    static final int RECORDS_PER_MIB = 1024;

    private static final int RECORD_BYTES = (1 << 20) / RECORDS_PER_MIB;
    private static final long FIRST_TIMESTAMP_MS = 1_000_000_000_000L;

    private final TestStand stand;
    private final TopicPartition partition;
    private final Producer producer;
    private long end;

    Archive(TestStand stand) {
        this.stand = stand;
        this.partition =
                new TopicPartition(stand.createTopic(spec -> spec.partitions(1).setting("retention.ms", "-1")), 0);
        this.producer = stand.connect().producerBuilder().codec(Codec.NONE).build();
    }

    TopicPartition partition() {
        return partition;
    }

    long end() {
        return end;
    }

    void growTo(int mebibytes) {
        var random = new SplittableRandom();
        var failure = new AtomicReference<Throwable>();
        byte[] value = new byte[RECORD_BYTES];
        for (; end < (long) mebibytes * RECORDS_PER_MIB && failure.get() == null; end++) {
            random.nextBytes(value);
            byte[] key = ByteBuffer.allocate(Long.BYTES).putLong(end / 2).array();
            var unused = producer.send(
                            new NewRecord(partition.topic(), 0, FIRST_TIMESTAMP_MS + end, key, value, List.of()))
                    .whenComplete((receipt, thrown) -> failure.compareAndSet(null, thrown));
            if (end % RECORDS_PER_MIB == 0) {
                stand.check();
                stand.sayNowAndThen(() -> "Written " + end / RECORDS_PER_MIB + " of " + mebibytes + " MiB");
            }
        }
        producer.flush();
        if (failure.get() != null) {
            throw new BenchFailure(
                    "A record could not be written: " + failure.get().getMessage());
        }
    }

    /** The first offset that is left from this one on, as a lookup by its time finds it. */
    long findByTime(long offset) {
        Map<TopicPartition, Long> found = stand.admin()
                .offsetsAt(List.of(partition), FIRST_TIMESTAMP_MS + offset)
                .await();
        return Objects.requireNonNull(found.get(partition));
    }

    /** Reads the consumer's next records, which must be those from the offset on. Returns the offset after them. */
    long read(Consumer consumer, long offset) {
        List<StoredRecord> records = consumer.poll(Bench.PATIENCE);
        if (records.isEmpty()) {
            throw new BenchFailure("No record came from offset " + offset);
        }
        long next = offset;
        for (StoredRecord record : records) {
            if (record.offset() != next || record.timestampMs() != FIRST_TIMESTAMP_MS + next) {
                throw new BenchFailure("Offset " + record.offset() + " came in place of the record written at " + next);
            }
            next++;
        }
        return next;
    }

    void startCompacting() {
        SettingChange compacting = SettingChange.NONE
                .set("cleanup.policy", "compact")
                .set("segment.ms", "1000")
                .set("min.cleanable.dirty.ratio", "0.01");
        stand.admin().alterTopic(partition.topic(), compacting).await();
    }

    /** Whether the leader has removed the last record that a later one supersedes. */
    boolean isCompacted() {
        return findByTime(end - 2) == end - 1;
    }
}
