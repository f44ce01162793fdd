package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Holdings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Chooses the replicas of a topic's new partitions. It evens out leaders and replicas within the topic first and over
 * the cluster second, and uses a broker that is not active only when the active ones are too few.
 */
final class Placement {
    /** What one broker has, counting what has been placed so far. */
    private static final class Load {
        final int nodeId;
        final boolean active;
        int leaders;
        int replicas;
        int topicLeaders;
        int topicReplicas;

        Load(int nodeId, boolean active, Holdings holdings) {
            this.nodeId = nodeId;
            this.active = active;
            leaders = holdings.preferred();
            replicas = holdings.replicas();
        }
    }

    private static final Comparator<Load> AS_FOLLOWER = Comparator.<Load, Boolean>comparing(load -> !load.active)
            .thenComparingInt(load -> load.topicReplicas)
            .thenComparingInt(load -> load.replicas);
    private static final Comparator<Load> AS_LEADER = Comparator.<Load>comparingInt(load -> load.topicLeaders)
            .thenComparingInt(load -> load.leaders)
            .thenComparing(AS_FOLLOWER);

    private final Map<Integer, Load> loads = new TreeMap<>();
    private final List<Load> active;

    /** For a topic that has these partitions already. */
    Placement(ClusterState state, List<PartitionState> existing) {
        for (int nodeId : state.image().brokers().keySet()) {
            loads.put(
                    nodeId,
                    new Load(nodeId, state.isActive(nodeId), state.index().holdings(nodeId)));
        }
        active = loads.values().stream().filter(load -> load.active).toList();
        for (PartitionState partition : existing) {
            countInTopic(partition.replicas().stream().map(loads::get).toList());
        }
    }

    /** One more partition's replicas, in order of preference. There must be that many brokers, one of them active. */
    List<Integer> next(int replicationFactor) {
        Load leader = Collections.min(active, AS_LEADER);
        List<Load> chosen = new ArrayList<>(List.of(leader));
        if (replicationFactor > 1 && active.size() > 1) {
            chosen.add(heir(leader));
        }
        while (chosen.size() < replicationFactor) {
            chosen.add(loads.values().stream()
                    .filter(load -> !chosen.contains(load))
                    .min(AS_FOLLOWER)
                    .orElseThrow());
        }
        leader.leaders++;
        chosen.forEach(load -> load.replicas++);
        countInTopic(chosen);
        return chosen.stream().map(load -> load.nodeId).toList();
    }

    /** The second replica takes over from a dead leader, so each leader names every other broker in turn. */
    private Load heir(Load leader) {
        int distance = 1 + leader.leaders % (active.size() - 1);
        return active.get((active.indexOf(leader) + distance) % active.size());
    }

    private static void countInTopic(List<Load> replicas) {
        replicas.get(0).topicLeaders++;
        replicas.forEach(load -> load.topicReplicas++);
    }
}
