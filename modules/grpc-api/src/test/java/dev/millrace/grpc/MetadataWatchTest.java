package dev.millrace.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.pcollections.PMap;
import org.pcollections.PSortedMap;

class MetadataWatchTest {
    private static final PartitionState LED =
            new PartitionState(List.of(1, 2, 3), List.of(1, 2, 3), List.of(), List.of(), 1, 0, 0);

    private final Simulation sim = new Simulation(1);
    private final Machine node = sim.addMachine("node");
    private final ScriptedTransport<WatchMetadataResponse> transport = new ScriptedTransport<>();
    private final List<Consumer<MetadataChange>> watchers = new ArrayList<>();
    private MetadataImage image = MetadataImage.EMPTY;
    private Call<WatchMetadataResponse> call;

    @Test
    void aLargeSnapshotComesInPartsThatAClientTakesByDefault() {
        create(topic(1, "wide", 300_000));
        watch();
        assertThat(transport.sent).hasSizeGreaterThan(1).allMatch(part -> part.getSerializedSize() < 2 << 20);
        assertThat(transport.sent.stream().filter(part -> !part.getMore()))
                .containsExactly(transport.sent.get(transport.sent.size() - 1));
        assertThat(transport.sent.stream()
                        .flatMap(part -> part.getTopics(0).getPartitionsList().stream())
                        .mapToInt(Partition::getIndex)
                        .toArray())
                .isEqualTo(IntStream.range(0, 300_000).toArray());
    }

    @Test
    void aSlowReaderGetsChangesRolledIntoOne() {
        Topic first = topic(1, "kept", 3);
        Topic passing = topic(2, "passing", 1);
        Topic second = topic(3, "kept", 2);
        create(first);
        watch();
        transport.sent.clear();
        transport.ready = false;
        create(passing);
        delete(passing);
        delete(first);
        create(second);
        sim.runFor(2000);
        assertThat(transport.sent).isEmpty();

        transport.ready = true;
        node.run(call::onReady);
        assertThat(transport.sent)
                .containsExactly(WatchMetadataResponse.newBuilder()
                        .addDeletedTopics("kept")
                        .addTopics(Descriptions.inFull(second))
                        .setVersion(image.end())
                        .build());
    }

    @Test
    void heartbeatsComeTwiceASecondUntilTheCallEnds() {
        watch();
        transport.sent.clear();
        sim.runFor(2200);
        node.run(call::onCancel);
        sim.runFor(2000);
        assertThat(transport.sent).hasSize(4).containsOnly(WatchMetadataResponse.getDefaultInstance());
        assertThat(watchers).isEmpty();
    }

    private static Topic topic(int id, String name, int partitions) {
        return new Topic(
                new UUID(0, id),
                name,
                Collections.nCopies(partitions, LED),
                new TopicSettings(Map.of(), Map.of(), Map.of()));
    }

    private void create(Topic topic) {
        List<PartitionId> partitions = IntStream.range(0, topic.partitions().size())
                .mapToObj(index -> new PartitionId(topic.id(), index))
                .toList();
        publish(
                image.topicsById().plus(topic.id(), topic),
                image.topicsByName().plus(topic.name(), topic),
                partitions,
                List.of());
    }

    private void delete(Topic topic) {
        publish(
                image.topicsById().minus(topic.id()),
                image.topicsByName().minus(topic.name()),
                List.of(),
                List.of(topic));
    }

    private void publish(
            PMap<UUID, Topic> byId,
            PSortedMap<String, Topic> byName,
            List<PartitionId> partitions,
            List<Topic> deleted) {
        MetadataImage before = image;
        image = new MetadataImage(before.end() + 1, before.brokers(), byId, byName, ClusterSettings.NONE, 0);
        var change = new MetadataChange(before, image, partitions, deleted);
        node.run(() -> watchers.forEach(watcher -> watcher.accept(change)));
    }

    private void watch() {
        var service =
                new Service(1, node.loop(), new View(), null, null, null, null, null, null, null, null, Map.of(), null);
        var request = WatchMetadataRequest.newBuilder().setAllTopics(true).build();
        node.run(() ->
                call = transport.start(node.loop(), started -> new MetadataWatch(service, request, started).start()));
    }

    private final class View implements MetadataView {
        @Override
        public String clusterId() {
            return "test";
        }

        @Override
        public MetadataImage image() {
            return image;
        }

        @Override
        public int controllerId() {
            return 1;
        }

        @Override
        public Watch watch(Consumer<MetadataChange> watcher) {
            watchers.add(watcher);
            return () -> watchers.remove(watcher);
        }
    }
}
