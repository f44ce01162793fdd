package dev.millrace.metadata;

import dev.millrace.proto.PartitionId;
import java.util.Collection;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The step from one image to the next.
 *
 * @param partitions those in {@code after} that are new, or whose state or settings changed
 * @param deletedTopics those in {@code before} that are not in {@code after}
 */
public record MetadataChange(
        MetadataImage before,
        MetadataImage after,
        Collection<PartitionId> partitions,
        Collection<Topic> deletedTopics) {
    /** The partitions of the deleted topics. */
    public Stream<PartitionId> deletedPartitions() {
        return deletedTopics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions().size())
                        .mapToObj(index -> new PartitionId(topic.id(), index)));
    }
}
