package dev.millrace.metadata.controller;

import static dev.millrace.metadata.ClusterLimits.BROKER_PARTITIONS_MAX;
import static dev.millrace.metadata.ClusterLimits.CLUSTER_PARTITIONS_MAX;
import static dev.millrace.metadata.ClusterLimits.REPLICATION_FACTOR_MAX;
import static dev.millrace.metadata.ClusterLimits.TOPIC_PARTITIONS_MAX;
import static dev.millrace.proto.ErrorCode.INVALID_ASSIGNMENT;
import static dev.millrace.proto.ErrorCode.INVALID_PARTITIONS;
import static dev.millrace.proto.ErrorCode.INVALID_REPLICATION_FACTOR;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.AssignedReplicas;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The replicas of a topic's new partitions: placed, or else given and checked; and within the cluster's limits. */
final class Assignments {
    private final ClusterState state;
    private final List<PartitionState> existing;

    /** For a topic that has these partitions already. */
    Assignments(ClusterState state, List<PartitionState> existing) {
        this.state = state;
        this.existing = existing;
    }

    /** Those that take the topic to {@code total} partitions. They are placed if none are given. */
    Result<List<List<Integer>>> upTo(int total, int replicationFactor, List<AssignedReplicas> given) {
        Result<List<List<Integer>>> assignment = checkTotal(total)
                .map(Failure::<List<List<Integer>>>asResult)
                .orElseGet(() -> given.isEmpty()
                        ? place(total - existing.size(), replicationFactor)
                        : accept(given, total - existing.size(), replicationFactor));
        return assignment.flatMap(this::withinBrokerLimit);
    }

    private Optional<Failure> checkTotal(int total) {
        if (total < 1 || total > TOPIC_PARTITIONS_MAX) {
            return Optional.of(INVALID_PARTITIONS.because(
                    "A topic has from 1 to " + TOPIC_PARTITIONS_MAX + " partitions, not " + total));
        }
        if (total <= existing.size()) {
            return Optional.of(INVALID_PARTITIONS.because("The topic already has " + existing.size()
                    + " partitions, and can only grow: ask for more than that, not " + total));
        }
        int inCluster = state.index().counts().total();
        if (inCluster + total - existing.size() > CLUSTER_PARTITIONS_MAX) {
            return Optional.of(INVALID_PARTITIONS.because("The cluster has " + inCluster + " partitions of at most "
                    + CLUSTER_PARTITIONS_MAX + "; ask for fewer, or delete a topic"));
        }
        return Optional.empty();
    }

    private Result<List<List<Integer>>> place(int count, int replicationFactor) {
        Set<Integer> brokers = state.image().brokers().keySet();
        if (replicationFactor < 1 || replicationFactor > REPLICATION_FACTOR_MAX) {
            return INVALID_REPLICATION_FACTOR
                    .because("A replication factor is from 1 to " + REPLICATION_FACTOR_MAX + ", not "
                            + replicationFactor)
                    .asResult();
        }
        if (replicationFactor > brokers.size()) {
            return INVALID_REPLICATION_FACTOR
                    .because("Replication factor " + replicationFactor + " is more than the " + brokers.size()
                            + " registered broker(s); start more brokers, or ask for fewer replicas")
                    .asResult();
        }
        if (brokers.stream().noneMatch(state::isActive)) {
            return INVALID_REPLICATION_FACTOR
                    .because("No broker is active to take replicas; start one")
                    .asResult();
        }
        Placement placement = new Placement(state, existing);
        return Result.ok(Stream.generate(() -> placement.next(replicationFactor))
                .limit(count)
                .toList());
    }

    private Result<List<List<Integer>>> accept(List<AssignedReplicas> given, int count, int replicationFactor) {
        if (given.size() != count) {
            return INVALID_ASSIGNMENT
                    .because(
                            "The assignment lists " + given.size() + " partition(s), but " + count + " are to be added")
                    .asResult();
        }
        for (int i = 0; i < count; i++) {
            Optional<String> fault = fault(given.get(i).getNodeIdsList(), replicationFactor);
            if (fault.isPresent()) {
                return INVALID_ASSIGNMENT
                        .because("The assignment of partition " + (existing.size() + i) + " " + fault.get())
                        .asResult();
            }
        }
        return Result.ok(given.stream().map(AssignedReplicas::getNodeIdsList).toList());
    }

    private Optional<String> fault(List<Integer> replicas, int replicationFactor) {
        if (replicas.isEmpty() || replicas.size() > REPLICATION_FACTOR_MAX) {
            return Optional.of("must name from 1 to " + REPLICATION_FACTOR_MAX + " brokers, not " + replicas.size());
        }
        if (replicas.size() != replicationFactor) {
            return Optional.of("has " + replicas.size() + " replica(s), where the others have " + replicationFactor);
        }
        if (new HashSet<>(replicas).size() < replicas.size()) {
            return Optional.of("names a broker twice: " + replicas);
        }
        for (int nodeId : replicas) {
            if (state.image().broker(nodeId) == null) {
                return Optional.of("names broker " + nodeId + ", which is not registered");
            }
        }
        return replicas.stream().anyMatch(state::isActive)
                ? Optional.empty()
                : Optional.of("names no active broker: " + replicas);
    }

    private Result<List<List<Integer>>> withinBrokerLimit(List<List<Integer>> assignment) {
        Map<Integer, Integer> added = new TreeMap<>();
        assignment.forEach(replicas -> replicas.forEach(nodeId -> added.merge(nodeId, 1, Integer::sum)));
        for (Map.Entry<Integer, Integer> broker : added.entrySet()) {
            int held = state.index().holdings(broker.getKey()).replicas() + broker.getValue();
            if (held > BROKER_PARTITIONS_MAX) {
                return INVALID_PARTITIONS
                        .because("Broker " + broker.getKey() + " would hold " + held + " partitions, of at most "
                                + BROKER_PARTITIONS_MAX + "; ask for fewer, or add brokers")
                        .asResult();
            }
        }
        return Result.ok(assignment);
    }
}
