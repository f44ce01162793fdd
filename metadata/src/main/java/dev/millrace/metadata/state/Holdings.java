package dev.millrace.metadata.state;

import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.pcollections.PSortedMap;
import org.pcollections.PVector;
import org.pcollections.TreePMap;
import org.pcollections.TreePVector;

/**
 * The partitions of which one broker has a replica.
 *
 * @param indexes by topic id
 * @param preferred how many of them name it first
 */
public record Holdings(PSortedMap<UUID, PVector<Integer>> indexes, int replicas, int preferred) {
    static final Holdings NONE = new Holdings(TreePMap.empty(), 0, 0);

    public List<PartitionId> partitions() {
        List<PartitionId> partitions = new ArrayList<>(replicas);
        indexes.forEach((topicId, held) -> held.forEach(index -> partitions.add(new PartitionId(topicId, index))));
        return partitions;
    }

    Holdings plus(PartitionId id, boolean isPreferred) {
        PVector<Integer> held = indexes.getOrDefault(id.topicId(), TreePVector.empty());
        return new Holdings(
                indexes.plus(id.topicId(), held.plus(id.index())), replicas + 1, preferred + (isPreferred ? 1 : 0));
    }

    Holdings minusPreferred() {
        return new Holdings(indexes, replicas, preferred - 1);
    }

    /** Partitions go only with their topic, so the first to go takes all of its indexes along. */
    Holdings minus(UUID topicId, boolean isPreferred) {
        return new Holdings(indexes.minus(topicId), replicas - 1, preferred - (isPreferred ? 1 : 0));
    }
}
