package dev.millrace.metadata.state;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.metadata.BrokerRun;
import dev.millrace.proto.metadata.MetadataRecord;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.UUID;
import java.util.stream.Stream;

/** A state as the records that rebuild it, packed into chunks only as they are asked for. Each chunk is an entry. */
record Snapshot(ClusterState state) implements Iterable<ByteString> {
    /** A chunk ends with the topic that takes it past this size. */
    private static final int CHUNK_BYTES = 256 << 10;

    @Override
    public Iterator<ByteString> iterator() {
        Iterator<List<MetadataRecord>> groups = groups().iterator();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return groups.hasNext();
            }

            @Override
            public ByteString next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                List<MetadataRecord> chunk = new ArrayList<>();
                int bytes = 0;
                while (bytes < CHUNK_BYTES && groups.hasNext()) {
                    for (MetadataRecord record : groups.next()) {
                        chunk.add(record);
                        bytes += record.getSerializedSize();
                    }
                }
                return Records.pack(chunk);
            }
        };
    }

    private Stream<List<MetadataRecord>> groups() {
        MetadataImage image = state.image();
        List<MetadataRecord> head = new ArrayList<>();
        head.add(Records.formatLevel(state.formatLevel()));
        head.add(Records.topicDefaultsSet(image.settings().topicDefaults()));
        head.add(Records.nodeDefaultsSet(image.settings().nodeDefaults()));
        image.settings().brokers().forEach((nodeId, values) -> head.add(Records.brokerSettingsSet(nodeId, values)));
        head.add(Records.nextProducerId(image.nextProducerId()));
        for (Registration broker : image.brokers().values()) {
            head.add(record(broker));
            head.add(Records.diskChanged(broker.nodeId(), broker.disk()));
        }
        Stream<List<MetadataRecord>> calls = state.calls().outcomes().entrySet().stream()
                .map(call -> List.of(Records.callAnswered(call.getKey(), call.getValue())));
        return Stream.concat(
                Stream.concat(Stream.of(head), calls), image.topics().stream().map(Snapshot::records));
    }

    private MetadataRecord record(Registration broker) {
        UUID runId = requireNonNull(state.runIds().get(broker.nodeId()));
        BrokerRun run = Protos.encode(runId, broker.storageId(), broker.endpoints());
        return Records.brokerRegistered(broker.nodeId(), broker.brokerEpoch(), run, broker.standing());
    }

    private static List<MetadataRecord> records(Topic topic) {
        return List.of(
                Records.topicCreated(topic.id(), topic.name(), topic.settings().given()),
                Records.partitionsAdded(topic.id(), topic.partitions()));
    }
}
