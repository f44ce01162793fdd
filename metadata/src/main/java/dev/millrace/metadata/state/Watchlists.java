package dev.millrace.metadata.state;

import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.PartitionId;
import java.util.Comparator;
import org.pcollections.PSortedSet;
import org.pcollections.TreePSet;

/**
 * The partitions that call for an election, in a fixed order. All are empty in a balanced cluster.
 *
 * @param displaced not led by their first replica; these include the other two
 */
public record Watchlists(
        PSortedSet<PartitionId> displaced, PSortedSet<PartitionId> offline, PSortedSet<PartitionId> handingOver) {
    private static final PSortedSet<PartitionId> EMPTY =
            TreePSet.empty(Comparator.comparing(PartitionId::topicId).thenComparingInt(PartitionId::index));

    static final Watchlists NONE = new Watchlists(EMPTY, EMPTY, EMPTY);

    Watchlists with(PartitionId id, PartitionState partition) {
        return new Watchlists(
                listing(displaced, id, partition.leader() != partition.preferredLeader()),
                listing(offline, id, partition.leader() == PartitionState.NO_LEADER),
                listing(handingOver, id, partition.isHandingOver()));
    }

    Watchlists without(PartitionId id) {
        return new Watchlists(displaced.minus(id), offline.minus(id), handingOver.minus(id));
    }

    private static PSortedSet<PartitionId> listing(PSortedSet<PartitionId> list, PartitionId id, boolean belongs) {
        return belongs ? list.plus(id) : list.minus(id);
    }
}
