package dev.millrace.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Kafka's Java clients on a compacted topic. */
@Timeout(60)
class CompactedReadingTest {
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    private static final int OFFSETS_PER_CODEC = 6;

    private final String bootstrap = TestCluster.shared().kafkaBootstrap();
    private final TopicPartition partition = new TopicPartition(TestTopic.newName(), 0);

    @BeforeEach
    void createTopic() throws Exception {
        var settings = Map.of("cleanup.policy", "compact", "segment.ms", "100", "min.cleanable.dirty.ratio", "0");
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
            admin.createTopics(List.of(new NewTopic(partition.topic(), 1, (short) 3).configs(settings)))
                    .all()
                    .get();
        }
    }

    @Test
    @Tag("B9")
    @Tag("B12")
    void whatIsLeftInEveryCodecIsReadFromEveryOffset() {
        List<String> left = new ArrayList<>();
        for (String codec : CODECS) {
            long base = (long) OFFSETS_PER_CODEC * CODECS.indexOf(codec);
            try (var producer = producer(codec)) {
                writeBatch(producer, "junk=1", codec + "=kept", "deleted-" + codec, "junk=2");
                writeBatch(producer, "junk=3", "junk=4");
            }
            left.add((base + 1) + ":" + codec + "=kept");
            left.add((base + 2) + ":deleted-" + codec + "=null");
        }
        long end = (long) OFFSETS_PER_CODEC * CODECS.size();
        left.add((end - 1) + ":junk=4");

        try (var consumer = consumerOfOneBatchAtATime()) {
            while (read(consumer, 0, end).size() > left.size()) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
            }
            for (long offset = 0; offset < end; offset++) {
                String passed = offset - 1 + ":";
                left.removeIf(record -> record.startsWith(passed));
                assertThat(read(consumer, offset, end)).as("from %d", offset).isEqualTo(left);
            }
        }
    }

    @Test
    void aRefusalIsLaidToTheRecordThatCausedIt() {
        try (var producer = producer("lz4")) {
            Future<?> innocent = producer.send(new ProducerRecord<>(partition.topic(), "k", "v"));
            Future<?> keyless = producer.send(new ProducerRecord<>(partition.topic(), "v"));
            producer.flush();
            Future<?> early = producer.send(new ProducerRecord<>(partition.topic(), 0, Long.MAX_VALUE, "k", "v"));
            producer.flush();

            assertThatThrownBy(keyless::get)
                    .hasCauseInstanceOf(InvalidRecordException.class)
                    .hasMessageContaining("no key");
            assertThatThrownBy(innocent::get).hasMessageContaining("part of a batch");
            assertThatThrownBy(early::get).hasCauseInstanceOf(InvalidTimestampException.class);
        }
    }

    /** Records are written "key=value", and tombstones "key". */
    private void writeBatch(KafkaProducer<String, String> producer, String... records) {
        List<Future<RecordMetadata>> written = Stream.of(records)
                .map(record -> record.split("=", 2))
                .map(parts -> producer.send(
                        new ProducerRecord<>(partition.topic(), parts[0], parts.length == 1 ? null : parts[1])))
                .toList();
        producer.flush();
        assertThat(written).allSatisfy(Future::get);
    }

    private List<String> read(KafkaConsumer<String, String> consumer, long offset, long end) {
        List<String> records = new ArrayList<>();
        consumer.seek(partition, offset);
        while (consumer.position(partition) < end) {
            consumer.poll(Duration.ofSeconds(1))
                    .forEach(record -> records.add(record.offset() + ":" + record.key() + "=" + record.value()));
        }
        return records;
    }

    /** It sends only when it is flushed. */
    private KafkaProducer<String, String> producer(String codec) {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", bootstrap, "compression.type", codec, "linger.ms", 60_000);
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private KafkaConsumer<String, String> consumerOfOneBatchAtATime() {
        Map<String, Object> settings =
                Map.of("bootstrap.servers", bootstrap, "max.partition.fetch.bytes", 1, "fetch.max.wait.ms", 0);
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.assign(List.of(partition));
        return consumer;
    }
}
