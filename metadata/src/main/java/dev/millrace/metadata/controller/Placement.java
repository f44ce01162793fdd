package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Holdings;
import dev.millrace.proto.DiskHealth;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Chooses the replicas of a topic's new partitions. It evens out leaders and replicas within the topic first and over
 * the cluster second, and uses a broker that is unhealthy, or after those one that is not active, only when the
 * others are too few. The offsets topic carries little, and does not count as load.
 */
final class Placement {
    /** What one broker has, counting what has been placed so far. */
    private static final class Load {
        final int nodeId;
        final boolean active;
        final DiskHealth disk;
        int leaders;
        int replicas;
        int topicLeaders;
        int topicReplicas;

        Load(int nodeId, ClusterState state) {
            Holdings holdings = state.index().holdings(nodeId);
            this.nodeId = nodeId;
            active = state.isActive(nodeId);
            disk = state.disk(nodeId);
            leaders = holdings.preferred();
            replicas = holdings.replicas();
        }
    }

    private static final Comparator<Load> AS_FOLLOWER = Comparator.<Load, Boolean>comparing(load -> !load.active)
            .thenComparing(load -> load.disk)
            .thenComparingInt(load -> load.topicReplicas)
            .thenComparingInt(load -> load.replicas);
    private static final Comparator<Load> AS_LEADER = Comparator.<Load>comparingInt(load -> load.topicLeaders)
            .thenComparingInt(load -> load.leaders)
            .thenComparing(AS_FOLLOWER);

    private final Map<Integer, Load> loads = new TreeMap<>();

    /** The healthy brokers, or if there are none the active ones. */
    private final List<Load> fit;

    private final int existingCount;

    /** For a topic that has these partitions already. */
    Placement(ClusterState state, List<PartitionState> existing) {
        for (int nodeId : state.image().brokers().keySet()) {
            loads.put(nodeId, new Load(nodeId, state));
        }
        Topic offsets = state.image().topic(TopicNames.OFFSETS);
        if (offsets != null) {
            offsets.partitions().forEach(this::discount);
        }
        List<Load> active = loads.values().stream().filter(load -> load.active).toList();
        List<Load> healthy =
                active.stream().filter(load -> load.disk == DiskHealth.HEALTHY).toList();
        existingCount = existing.size();
        fit = healthy.isEmpty() ? active : healthy;
        for (PartitionState partition : existing) {
            countInTopic(loadsOf(partition.replicas()));
        }
    }

    /** One more partition's replicas, in order of preference. There must be that many brokers, one of them active. */
    List<Integer> next(int replicationFactor) {
        Load leader = Collections.min(fit, AS_LEADER);
        List<Load> chosen = new ArrayList<>(List.of(leader));
        if (replicationFactor > 1 && fit.size() > 1) {
            chosen.add(heir(leader));
        }
        while (chosen.size() < replicationFactor) {
            chosen.add(followerBesides(chosen));
        }
        leader.leaders++;
        chosen.forEach(load -> load.replicas++);
        countInTopic(chosen);
        return chosen.stream().map(load -> load.nodeId).toList();
    }

    /** An existing partition's replicas and another, which comes first if that evens out the topic's leaders. */
    List<Integer> withOneMore(List<Integer> replicas) {
        List<Load> former = loadsOf(replicas);
        Load added = followerBesides(former);
        added.topicReplicas++;
        int share = existingCount / (replicas.size() + 1);
        boolean leads = former.get(0).topicLeaders > share && added.topicLeaders < share;
        if (leads) {
            former.get(0).topicLeaders--;
            added.topicLeaders++;
        }
        List<Integer> wider = new ArrayList<>(replicas);
        wider.add(leads ? 0 : wider.size(), added.nodeId);
        return wider;
    }

    private Load followerBesides(List<Load> chosen) {
        return loads.values().stream()
                .filter(load -> !chosen.contains(load))
                .min(AS_FOLLOWER)
                .orElseThrow();
    }

    private List<Load> loadsOf(List<Integer> replicas) {
        return replicas.stream().map(loads::get).toList();
    }

    private void discount(PartitionState partition) {
        List<Load> replicas = loadsOf(partition.replicas());
        replicas.get(0).leaders--;
        replicas.forEach(load -> load.replicas--);
    }

    /** The second replica takes over from a dead leader, so each leader names every other broker in turn. */
    private Load heir(Load leader) {
        int distance = 1 + leader.leaders % (fit.size() - 1);
        return fit.get((fit.indexOf(leader) + distance) % fit.size());
    }

    private static void countInTopic(List<Load> replicas) {
        replicas.get(0).topicLeaders++;
        replicas.forEach(load -> load.topicReplicas++);
    }
}
