package dev.millrace.chaos.real;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Real processes, under the stock Kafka client. {@code -Dmillrace.kills=N} makes the run longer. */
class KillAllTest {
    private static final String TOPIC = "orders";
    private static final int PARTITIONS = 6;
    private static final int KILLS = Integer.getInteger("millrace.kills", 2);

    /** More than a checkpoint takes, so that recovery needs both segments and the journal. */
    private static final int RECORDS_BETWEEN_KILLS = 80_000;

    private final AtomicLong acknowledged = new AtomicLong();
    private final Queue<String> anomalies = new ConcurrentLinkedQueue<>();

    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void everyAcknowledgedRecordIsReadBackOnceAndInOrder(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path folder)
            throws Exception {
        try (var cluster = new ProcessCluster(folder)) {
            cluster.start();
            Map<String, Object> client = Map.of("bootstrap.servers", cluster.kafkaBootstrap());
            try (var admin = Admin.create(client)) {
                admin.createTopics(List.of(new NewTopic(TOPIC, PARTITIONS, (short) 3)))
                        .all()
                        .get();
            }

            long sent = produceThroughKills(cluster, client);
            assertThat(anomalies).isEmpty();
            assertThat(acknowledged).hasValue(sent);
            assertThat(readBack(client)).isEqualTo(sent);
        }
    }

    /** Record n goes to partition n % PARTITIONS, so it belongs at offset n / PARTITIONS. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
    private long produceThroughKills(ProcessCluster cluster, Map<String, Object> client) throws IOException {
        long sent = 0;
        try (var producer = new KafkaProducer<>(client, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int kill = 0; kill < KILLS; kill++) {
                long target = sent + RECORDS_BETWEEN_KILLS;
                for (; acknowledged.get() < target && anomalies.isEmpty(); sent++) {
                    long number = sent;
                    byte[] value = ByteBuffer.allocate(1000).putLong(number).array();
                    producer.send(
                            new ProducerRecord<>(TOPIC, (int) (number % PARTITIONS), null, value), (ack, error) -> {
                                if (error != null || ack.offset() != number / PARTITIONS) {
                                    anomalies.add("record " + number + ": " + (error == null ? ack : error));
                                }
                                acknowledged.incrementAndGet();
                            });
                }
                cluster.kill();
                cluster.start();
            }
        }
        return sent;
    }

    private static long readBack(Map<String, Object> client) {
        try (var consumer = new KafkaConsumer<>(client, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            var partitions = IntStream.range(0, PARTITIONS)
                    .mapToObj(index -> new TopicPartition(TOPIC, index))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            long stored = consumer.endOffsets(partitions).values().stream()
                    .mapToLong(Long::longValue)
                    .sum();
            long[] next = new long[PARTITIONS];
            while (Arrays.stream(next).sum() < stored) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    assertThat(record.offset()).isEqualTo(next[record.partition()]++);
                    assertThat(ByteBuffer.wrap(record.value()).getLong())
                            .isEqualTo(record.offset() * PARTITIONS + record.partition());
                }
            }
            return stored;
        }
    }
}
