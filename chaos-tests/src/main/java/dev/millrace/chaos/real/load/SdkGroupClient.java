package dev.millrace.chaos.real.load;

import dev.millrace.client.CommittedOffset;
import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.TopicPartition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The SDK's consumer in a group. It fails rather than move by itself, so that an offset that is out of range shows. */
record SdkGroupClient(GroupConsumer consumer) implements GroupClient {
    static Joiner of(Millrace millrace) {
        return (group, listener) -> new SdkGroupClient(millrace.groupConsumerBuilder(group)
                .topics(Ledger.TOPIC)
                .manualCommit()
                .failOnLoss()
                .onAssigned((consumer, partitions) -> listener.assigned(indexes(partitions)))
                .onRevoked((consumer, partitions) -> listener.revoking(indexes(partitions)))
                .onLost((consumer, partitions) -> listener.lost())
                .build());
    }

    @Override
    public void poll(Reader.Sink sink) {
        consumer.poll(Reader.POLL)
                .forEach(record -> sink.accept(record.partition().index(), record.offset(), record.value()));
    }

    @Override
    public boolean commit(Map<Integer, Long> offsets) {
        Map<TopicPartition, CommittedOffset> request = new HashMap<>();
        offsets.forEach((index, offset) -> request.put(SdkClients.PARTITIONS.get(index), CommittedOffset.at(offset)));
        try {
            consumer.commit(request);
            return true;
        } catch (MillraceException.NotOwner | MillraceException.TimedOut e) {
            return false;
        }
    }

    @Override
    public void close() {
        consumer.close();
    }

    private static List<Integer> indexes(List<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::index).toList();
    }
}
