package dev.millrace.coordinator.group;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.Objects;

/**
 * What a change of metadata means to groups. It is worked out once, since there can be many groups and many partitions.
 *
 * @param grown the topics that have new partitions, those that were created among them
 */
public record TopicChange(List<Topic> grown, List<Topic> created, List<Topic> deleted) {
    public static TopicChange of(MetadataChange change) {
        List<Topic> grown = change.partitions().stream()
                .filter(partition -> change.before().partition(partition) == null)
                .map(PartitionId::topicId)
                .distinct()
                .map(id -> Objects.requireNonNull(change.after().topic(id)))
                .toList();
        List<Topic> created = grown.stream()
                .filter(topic -> change.before().topic(topic.id()) == null)
                .toList();
        return new TopicChange(grown, created, List.copyOf(change.deletedTopics()));
    }

    public boolean isEmpty() {
        return grown.isEmpty() && deleted.isEmpty();
    }
}
