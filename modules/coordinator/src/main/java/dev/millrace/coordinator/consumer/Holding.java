package dev.millrace.coordinator.consumer;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.proto.PartitionId;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that nobody but one member may read, each with the epoch in which it was granted. Every change to
 * {@code assigned} has an epoch of its own, so a member that names the current epoch has heard of every revocation.
 *
 * @param joinEpoch earlier epochs belong to an earlier membership under the same id
 * @param revoking those that it must give up, until it says that it has
 */
record Holding(int joinEpoch, int epoch, Map<PartitionId, Integer> assigned, Map<PartitionId, Integer> revoking) {
    static final Comparator<PartitionId> ORDER =
            Comparator.comparing(PartitionId::topicId).thenComparingInt(PartitionId::index);

    static final Holding NOTHING = new Holding(0, 0, Map.of(), Map.of());

    /** Of a static member that has left for now. It reads nothing, but its target waits for it. */
    static final Holding AWAY = new Holding(0, Heartbeat.LEAVE_FOR_NOW, Map.of(), Map.of());

    Holding {
        assigned = ImmutableSortedMap.copyOf(assigned, ORDER);
        revoking = ImmutableSortedMap.copyOf(revoking, ORDER);
    }

    boolean isAway() {
        return epoch == Heartbeat.LEAVE_FOR_NOW;
    }

    Set<PartitionId> held() {
        return Sets.union(assigned.keySet(), revoking.keySet());
    }

    /** Whether it has held the partition without a break from that epoch until now. */
    boolean hasHeldSince(PartitionId partition, int since) {
        Integer granted = assigned.containsKey(partition) ? assigned.get(partition) : revoking.get(partition);
        return granted != null && granted <= since && since <= epoch;
    }

    /** Revokes what is not in the target, and is granted the free partitions. */
    Holding towards(Set<PartitionId> target, List<PartitionId> free, int nextEpoch) {
        Map<PartitionId, Integer> held = new HashMap<>(assigned);
        held.putAll(revoking);
        free.forEach(partition -> held.put(partition, nextEpoch));
        return new Holding(
                joinEpoch,
                nextEpoch,
                Maps.filterKeys(held, target::contains),
                Maps.filterKeys(held, partition -> !target.contains(partition)));
    }

    /**
     * Begins a new membership. A join can be a late copy of one already answered, so it frees nothing by itself.
     */
    Holding rejoined(int nextEpoch) {
        return new Holding(nextEpoch, nextEpoch, Maps.asMap(held(), partition -> nextEpoch), Map.of());
    }

    /**
     * After a heartbeat in the current epoch. One that does not say what it owns confirms only that the member has let go
     * of what was left from its earlier membership.
     */
    Holding confirmed(@Nullable Set<PartitionId> owned) {
        if (revoking.isEmpty()) {
            return this;
        }
        Map<PartitionId, Integer> left = owned == null
                ? Maps.filterValues(revoking, granted -> granted < epoch)
                : Maps.filterKeys(revoking, owned::contains);
        return new Holding(joinEpoch, epoch, assigned, left);
    }

    /** A classic member that joins has given up all that it does not name. */
    Holding keeping(Set<PartitionId> owned) {
        return new Holding(
                joinEpoch,
                epoch,
                Maps.filterKeys(assigned, owned::contains),
                Maps.filterKeys(revoking, owned::contains));
    }
}
