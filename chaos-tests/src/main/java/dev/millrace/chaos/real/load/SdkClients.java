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
    static final List<TopicPartition> PARTITIONS = partitionsOf(Subject.KEPT);

    private SdkClients() {}

    static List<TopicPartition> partitionsOf(Subject subject) {
        return IntStream.range(0, Ledger.PARTITIONS)
                .mapToObj(index -> new TopicPartition(subject.topic(), index))
                .toList();
    }

    static Writer writer(Millrace millrace, Subject subject) {
        return new SdkWriter(millrace.producer(), subject);
    }

    static Reader reader(Millrace millrace, Subject subject) {
        Consumer consumer = millrace.consumer();
        consumer.assign(partitionsOf(subject));
        return new SdkReader(consumer, subject, partitionsOf(subject));
    }

    private record SdkWriter(Producer producer, Subject subject) implements Writer {
        @Override
        public boolean isOrdered() {
            return true;
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // The callback has the outcome.
        public void send(int partition, byte[] payload, java.util.function.Consumer<Answer> onAnswer) {
            NewRecord record = NewRecord.of(subject.topic(), subject.key(payload), subject.value(payload))
                    .withPartition(partition);
            byte[] header = subject.header(payload);
            producer.send(header == null ? record : record.withHeader(Subject.HEADER, header))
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

    private record SdkReader(Consumer consumer, Subject subject, List<TopicPartition> partitions) implements Reader {
        @Override
        public void seek(int partition, long offset) {
            consumer.seek(partitions.get(partition), offset);
        }

        @Override
        public void poll(Sink sink) {
            consumer.poll(POLL)
                    .forEach(record -> sink.accept(
                            record.partition().index(),
                            record.offset(),
                            subject.payloadOf(record.key(), record.value(), record.headers())));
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
            consumer.close();
        }
    }
}
