package dev.millrace.metadata.controller;

import dev.millrace.metadata.PartitionState;
import java.util.Collection;
import java.util.List;
import java.util.function.IntPredicate;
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
                id -> frozen && !isr.contains(id) && p.doubtful().contains(id),
                frozen && p.latelyUnsynced());
    }

    /** The replica's log is the partition's from now on, whatever others hold. */
    static PartitionState withOnly(PartitionState p, int nodeId) {
        return withSets(p, id -> id == nodeId, id -> false, id -> false, false);
    }

    /** The ISR without the members that writes would wait for in vain, provided that the rest can commit. */
    static PartitionState withHealthyIsr(PartitionState p, IntPredicate isHealthy, int minIsr) {
        List<Integer> healthy = p.isr().stream().filter(isHealthy::test).toList();
        return healthy.size() >= minIsr && healthy.size() < p.isr().size() ? withIsr(p, healthy, minIsr) : p;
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
                id -> p.doubtful().contains(id) || (id == nodeId && p.eligible().contains(id)),
                p.latelyUnsynced());
    }

    /** The replica may have lost anything. */
    static PartitionState withWiped(PartitionState before, int nodeId, int minIsr) {
        PartitionState p = withAbsent(before, nodeId, minIsr);
        return withSets(
                p,
                p.isr()::contains,
                id -> id != nodeId && p.eligible().contains(id),
                id -> id != nodeId && p.doubtful().contains(id),
                p.latelyUnsynced());
    }

    private static PartitionState withSets(
            PartitionState p,
            Predicate<Integer> isr,
            Predicate<Integer> eligible,
            Predicate<Integer> doubtful,
            boolean latelyUnsynced) {
        List<Integer> replicas = p.replicas();
        return new PartitionState(
                replicas,
                replicas.stream().filter(isr).toList(),
                replicas.stream().filter(eligible).toList(),
                replicas.stream().filter(doubtful).toList(),
                p.leader(),
                p.leaderEpoch(),
                p.partitionEpoch(),
                p.successor(),
                latelyUnsynced,
                p.uncleanEpoch());
    }
}
