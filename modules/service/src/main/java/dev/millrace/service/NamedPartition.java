package dev.millrace.service;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** A partition with its topic's name, as people are shown it. */
public record NamedPartition(String topic, PartitionId id) {
    /** By name and index. Partitions of deleted topics are left out. */
    public static List<NamedPartition> sorted(Collection<PartitionId> partitions, MetadataImage image) {
        List<NamedPartition> named = new ArrayList<>();
        for (PartitionId partition : partitions) {
            Topic topic = image.topic(partition.topicId());
            if (topic != null) {
                named.add(new NamedPartition(topic.name(), partition));
            }
        }
        named.sort(Comparator.comparing(NamedPartition::topic).thenComparingInt(partition -> partition.id.index()));
        return named;
    }
}
