package dev.millrace.metadata;

import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A topic, with its partitions by index. */
public record Topic(UUID id, String name, List<PartitionState> partitions, TopicSettings settings) {
    /** Whether the cluster keeps its own state in it. Clients can only read it. */
    public boolean isInternal() {
        return TopicNames.isInternal(name);
    }

    public @Nullable PartitionState partition(int index) {
        return index >= 0 && index < partitions.size() ? partitions.get(index) : null;
    }
}
