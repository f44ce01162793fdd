package dev.millrace.metadata.state;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.PartitionId;
import org.jspecify.annotations.Nullable;
import org.pcollections.PSortedMap;
import org.pcollections.TreePMap;

/** What would take a pass over every topic to find out. All nodes keep it up, so a new controller loads nothing. */
public record TopicIndex(
        PSortedMap<Integer, Holdings> byBroker,
        PSortedMap<String, String> namesByKey,
        PartitionCounts counts,
        Watchlists watchlists) {
    static final TopicIndex EMPTY =
            new TopicIndex(TreePMap.empty(), TreePMap.empty(), PartitionCounts.NONE, Watchlists.NONE);

    public Holdings holdings(int nodeId) {
        return byBroker.getOrDefault(nodeId, Holdings.NONE);
    }

    /** The topic name in use that equals this one, or differs from it only by '.' for '_'. */
    public @Nullable String nameLike(String name) {
        return namesByKey.get(TopicNames.collisionKey(name));
    }

    TopicIndex plusName(String name) {
        return new TopicIndex(byBroker, namesByKey.plus(TopicNames.collisionKey(name), name), counts, watchlists);
    }

    TopicIndex plusPartition(PartitionId id, PartitionState partition) {
        PSortedMap<Integer, Holdings> held = byBroker;
        for (int nodeId : partition.replicas()) {
            held = held.plus(
                    nodeId,
                    holdings(nodeId).plus(id, nodeId == partition.replicas().get(0)));
        }
        return new TopicIndex(held, namesByKey, counts.plus(partition), watchlists.with(id, partition));
    }

    TopicIndex changed(PartitionId id, PartitionState before, PartitionState after) {
        PSortedMap<Integer, Holdings> held =
                after.replicas().size() == before.replicas().size() ? byBroker : withAddedReplicas(id, before, after);
        return new TopicIndex(held, namesByKey, counts.minus(before).plus(after), watchlists.with(id, after));
    }

    private PSortedMap<Integer, Holdings> withAddedReplicas(
            PartitionId id, PartitionState before, PartitionState after) {
        PSortedMap<Integer, Holdings> held = byBroker;
        for (int nodeId : after.replicas()) {
            boolean isPreferred = nodeId == after.preferredLeader();
            if (!before.replicas().contains(nodeId)) {
                held = held.plus(nodeId, holdings(nodeId).plus(id, isPreferred));
            } else if (nodeId == before.preferredLeader() && !isPreferred) {
                held = held.plus(nodeId, holdings(nodeId).minusPreferred());
            }
        }
        return held;
    }

    TopicIndex minus(Topic topic) {
        PSortedMap<Integer, Holdings> held = byBroker;
        PartitionCounts left = counts;
        Watchlists watched = watchlists;
        int index = 0;
        for (PartitionState partition : topic.partitions()) {
            left = left.minus(partition);
            watched = watched.without(new PartitionId(topic.id(), index++));
            for (int nodeId : partition.replicas()) {
                Holdings rest = held.getOrDefault(nodeId, Holdings.NONE)
                        .minus(topic.id(), nodeId == partition.replicas().get(0));
                held = rest.replicas() == 0 ? held.minus(nodeId) : held.plus(nodeId, rest);
            }
        }
        return new TopicIndex(held, namesByKey.minus(TopicNames.collisionKey(topic.name())), left, watched);
    }
}
