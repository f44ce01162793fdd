package dev.millrace.chaos.real.load;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.apache.kafka.common.errors.LeaderNotAvailableException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.NotLeaderOrFollowerException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's own Java client. */
final class KafkaClients {
    private static final String SERVERS = "bootstrap.servers";

    /** Answers by which Millrace promises that the request wrote nothing. */
    private static final List<Class<?>> REFUSALS = List.of(
            NotLeaderOrFollowerException.class,
            LeaderNotAvailableException.class,
            NotEnoughReplicasException.class,
            UnknownTopicOrPartitionException.class,
            KafkaStorageException.class);

    private KafkaClients() {}

    /** With the default settings: idempotent, and retrying for two minutes. */
    static Writer writer(String addresses, Subject subject) {
        return new KafkaWriter(producer(Map.of(SERVERS, addresses)), subject, true);
    }

    static Writer writerWithoutRetries(String addresses) {
        return new KafkaWriter(
                producer(Map.of(SERVERS, addresses, "enable.idempotence", false, "retries", 0, "max.block.ms", 2_000)),
                Subject.KEPT,
                false);
    }

    /** It fails rather than move by itself, so that an offset that has gone out of range shows. */
    static Reader reader(String addresses, Subject subject) {
        KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of(SERVERS, addresses, "auto.offset.reset", "none"),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        List<TopicPartition> partitions = IntStream.range(0, Ledger.PARTITIONS)
                .mapToObj(index -> new TopicPartition(subject.topic(), index))
                .toList();
        consumer.assign(partitions);
        partitions.forEach(partition -> consumer.seek(partition, 0));
        return new KafkaReader(consumer, subject, partitions);
    }

    private static KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
        return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
    }

    private record KafkaWriter(KafkaProducer<byte[], byte[]> producer, Subject subject, boolean retries)
            implements Writer {
        @Override
        public boolean isOrdered() {
            return retries;
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
        public void send(int partition, byte[] payload, Consumer<Answer> onAnswer) {
            var record = new ProducerRecord<>(subject.topic(), partition, subject.key(payload), subject.value(payload));
            byte[] header = subject.header(payload);
            if (header != null) {
                record.headers().add(Subject.HEADER, header);
            }
            producer.send(
                    record,
                    (receipt, failure) ->
                            onAnswer.accept(failure == null ? new Acknowledged(receipt.offset()) : failed(failure)));
        }

        @Override
        public void close() {
            producer.close(Duration.ofMillis(1));
        }

        /** After retries, the last attempt's refusal says nothing of the earlier ones. */
        private Failed failed(Exception failure) {
            return new Failed(failure.getClass().getSimpleName(), !retries && REFUSALS.contains(failure.getClass()));
        }
    }

    private record KafkaReader(KafkaConsumer<byte[], byte[]> consumer, Subject subject, List<TopicPartition> partitions)
            implements Reader {
        @Override
        public void seek(int partition, long offset) {
            consumer.seek(partitions.get(partition), offset);
        }

        @Override
        public void poll(Sink sink) {
            consumer.poll(POLL).forEach(record -> {
                Header header = record.headers().lastHeader(Subject.HEADER);
                byte[] payload =
                        subject.payloadOf(record.key(), record.value(), header == null ? null : header.value());
                sink.accept(record.partition(), record.offset(), payload);
            });
        }

        @Override
        public long position(int partition) {
            return consumer.position(partitions.get(partition));
        }

        @Override
        public List<Long> endOffsets() {
            return partitions.stream().map(consumer.endOffsets(partitions)::get).toList();
        }

        @Override
        public void close() {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
