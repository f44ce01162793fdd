package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;

/**
 * How replicas move between the ISR, the eligible and the doubtful. Below the minimum ISR nothing commits, so a replica
 * that leaves then goes on holding every committed record. Each set stays in order of preference; leaders and epochs
 * are left alone.
 */
final class ReplicaSets {
    private ReplicaSets() {}

    static PartitionState withIsr(PartitionState p, Collection<Integer> isr, int minIsr) {
        boolean frozen = isr.size() < minIsr;
        return withSets(
                p,
                isr::contains,
                id -> frozen
                        && !isr.contains(id)
                        && (p.isr().contains(id) || p.eligible().contains(id)),
                id -> frozen && !isr.contains(id) && p.doubtful().contains(id));
    }

    /** The replica is away, with its log intact. */
    static PartitionState withAbsent(PartitionState p, int nodeId, int minIsr) {
        return withIsr(p, p.isr().stream().filter(id -> id != nodeId).toList(), minIsr);
    }

    /** The replica may have lost what it had not synced. */
    static PartitionState withCrashed(PartitionState before, int nodeId, int minIsr) {
        PartitionState p = withAbsent(before, nodeId, minIsr);
        return withSets(
                p,
                p.isr()::contains,
                id -> id != nodeId && p.eligible().contains(id),
                id -> p.doubtful().contains(id) || (id == nodeId && p.eligible().contains(id)));
    }

    /** The replica has lost everything. */
    static PartitionState withWiped(PartitionState before, int nodeId, int minIsr) {
        PartitionState p = withAbsent(before, nodeId, minIsr);
        return withSets(
                p,
                p.isr()::contains,
                id -> id != nodeId && p.eligible().contains(id),
                id -> id != nodeId && p.doubtful().contains(id));
    }

    private static PartitionState withSets(
            PartitionState p, Predicate<Integer> isr, Predicate<Integer> eligible, Predicate<Integer> doubtful) {
        List<Integer> replicas = p.replicas();
        return new PartitionState(
                replicas,
                replicas.stream().filter(isr).toList(),
                replicas.stream().filter(eligible).toList(),
                replicas.stream().filter(doubtful).toList(),
                p.leader(),
                p.leaderEpoch(),
                p.partitionEpoch());
    }
}
