package dev.millrace.coordinator.group;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Metadata that a test changes by hand. Node 1 leads a new partition. */
public final class TestTopics implements MetadataView {
    private final List<Consumer<MetadataChange>> watchers = new ArrayList<>();
    private MetadataImage image = MetadataImage.EMPTY;

    public void create(String name, int partitions) {
        put(new UUID(7, image.end() + 1), name, 0, partitions, 1);
    }

    public void grow(String name, int partitions) {
        put(topic(name).id(), name, topic(name).partitions().size(), partitions, 1);
    }

    public void moveLeaders(String name, int nodeId) {
        put(topic(name).id(), name, 0, topic(name).partitions().size(), nodeId);
    }

    public void delete(String name) {
        move(image.without(topic(name)), List.of(), List.of(topic(name)));
    }

    public PartitionId partition(String name, int index) {
        return new PartitionId(topic(name).id(), index);
    }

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

    private Topic topic(String name) {
        return Objects.requireNonNull(image.topic(name), name);
    }

    private void put(UUID id, String name, int firstChanged, int partitions, int leader) {
        var state = new PartitionState(List.of(leader), List.of(leader), List.of(), List.of(), leader, 0, 0);
        move(
                image.with(new Topic(
                        id,
                        name,
                        Collections.nCopies(partitions, state),
                        image.settings().plainTopic())),
                IntStream.range(firstChanged, partitions)
                        .mapToObj(index -> new PartitionId(id, index))
                        .toList(),
                List.of());
    }

    private void move(MetadataImage next, List<PartitionId> changed, List<Topic> deleted) {
        var change = new MetadataChange(image, next.withEnd(image.end() + 1), changed, deleted);
        image = change.after();
        List.copyOf(watchers).forEach(watcher -> watcher.accept(change));
    }
}
