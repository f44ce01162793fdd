package dev.millrace.chaos.real.load;

import dev.millrace.client.Consumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.TopicPartition;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** The SDK, with its default settings. */
final class SdkClients {
    static final List<TopicPartition> PARTITIONS = IntStream.range(0, Ledger.PARTITIONS)
            .mapToObj(index -> new TopicPartition(Ledger.TOPIC, index))
            .toList();

    private SdkClients() {}

    static Writer writer(Millrace millrace) {
        return new SdkWriter(millrace.producer());
    }

    static Reader reader(Millrace millrace) {
        Consumer consumer = millrace.consumer();
        consumer.assign(PARTITIONS);
        return new SdkReader(consumer);
    }

    private record SdkWriter(Producer producer) implements Writer {
        @Override
        public boolean isOrdered() {
            return true;
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
        public void send(int partition, byte[] payload, java.util.function.Consumer<Answer> onAnswer) {
            producer.send(NewRecord.of(Ledger.TOPIC, null, payload).withPartition(partition))
                    .whenComplete((receipt, failure) ->
                            onAnswer.accept(failure == null ? new Acknowledged(receipt.offset()) : failed(failure)));
        }

        @Override
        public void close() {
            producer.close(Duration.ZERO);
        }

        private static Failed failed(Throwable failure) {
            return failure instanceof MillraceException known
                    ? new Failed(known.code().name(), !known.isOutcomeUnknown())
                    : new Failed(failure.getClass().getSimpleName(), false);
        }
    }

    private record SdkReader(Consumer consumer) implements Reader {
        @Override
        public void seek(int partition, long offset) {
            consumer.seek(PARTITIONS.get(partition), offset);
        }

        @Override
        public void poll(Sink sink) {
            consumer.poll(POLL)
                    .forEach(record -> sink.accept(record.partition().index(), record.offset(), record.value()));
        }

        @Override
        public List<Long> endOffsets() {
            return PARTITIONS.stream().map(consumer.endOffsets(PARTITIONS)::get).toList();
        }

        @Override
        public void close() {
            consumer.close();
        }
    }
}
