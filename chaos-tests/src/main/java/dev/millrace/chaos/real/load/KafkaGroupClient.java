package dev.millrace.chaos.real.load;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Kafka's Java consumer in a group. */
record KafkaGroupClient(KafkaConsumer<byte[], byte[]> consumer) implements GroupClient {
    private static final Duration LEAVE_MAX = Duration.ofSeconds(3);

    static Joiner ofConsumerProtocol(String addresses) {
        return joiner(addresses, Map.of("group.protocol", "consumer"));
    }

    /** It learns of a rebalance from a heartbeat. Its session is short enough for some faults to outlast it. */
    static Joiner ofClassicProtocol(String addresses) {
        return joiner(
                addresses,
                Map.of("group.protocol", "classic", "heartbeat.interval.ms", 500, "session.timeout.ms", 6_000));
    }

    private static Joiner joiner(String addresses, Map<String, Object> protocol) {
        return (group, listener) -> {
            Map<String, Object> settings = new HashMap<>(protocol);
            settings.put("bootstrap.servers", addresses);
            settings.put("group.id", group);
            settings.put("enable.auto.commit", false);
            settings.put("auto.offset.reset", "earliest");
            var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            consumer.subscribe(List.of(Ledger.TOPIC), new Relay(listener));
            return new KafkaGroupClient(consumer);
        };
    }

    @Override
    public void poll(Reader.Sink sink) {
        consumer.poll(Reader.POLL).forEach(record -> sink.accept(record.partition(), record.offset(), record.value()));
    }

    @Override
    public boolean commit(Map<Integer, Long> offsets) {
        Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
        offsets.forEach(
                (index, offset) -> request.put(new TopicPartition(Ledger.TOPIC, index), new OffsetAndMetadata(offset)));
        try {
            consumer.commitSync(request);
            return true;
        } catch (CommitFailedException | RebalanceInProgressException | RetriableException e) {
            return false;
        }
    }

    @Override
    public void close() {
        consumer.close(CloseOptions.timeout(LEAVE_MAX));
    }

    private record Relay(Listener listener) implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            listener.assigned(indexes(partitions));
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            listener.revoking(indexes(partitions));
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            listener.lost();
        }

        private static List<Integer> indexes(Collection<TopicPartition> partitions) {
            return partitions.stream().map(TopicPartition::partition).toList();
        }
    }
}
