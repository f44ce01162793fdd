package dev.millrace.chaos.sim;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Peer;
import dev.millrace.proto.PartitionId;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicPartition;

/** A classic member's data, in Kafka's own encoding, and what it does as its group's leader. */
final class ClassicAssignor {
    static final String NAME = "in-turn";

    private final GroupTopics topics;
    private int assignedCount;

    ClassicAssignor(GroupTopics topics) {
        this.topics = topics;
    }

    static ByteString subscription(Collection<PartitionId> owned, int generation) {
        List<TopicPartition> claims =
                owned.stream().map(id -> named(id.index())).collect(Collectors.toList());
        return ByteString.copyFrom(ConsumerProtocol.serializeSubscription(
                new Subscription(List.of(Plan.SAFE_TOPIC), null, claims, generation, Optional.empty())));
    }

    /** Deals the partitions out in turn. One that another member still owns goes to nobody in this generation. */
    Map<String, ByteString> assign(List<Peer> members) {
        assignedCount = partitionCount();
        List<Peer> peers =
                members.stream().sorted(Comparator.comparing(Peer::memberId)).toList();
        Map<String, ByteString> assignments = new LinkedHashMap<>();
        for (Peer peer : peers) {
            List<TopicPartition> dealt = IntStream.range(0, assignedCount)
                    .filter(index -> index % peers.size() == peers.indexOf(peer))
                    .mapToObj(ClassicAssignor::named)
                    .filter(each -> peers.stream().noneMatch(other -> !other.equals(peer) && owns(other, each)))
                    .toList();
            assignments.put(
                    peer.memberId(), ByteString.copyFrom(ConsumerProtocol.serializeAssignment(new Assignment(dealt))));
        }
        return assignments;
    }

    /** Whether the topic has partitions that it has not dealt out. */
    boolean isOutdated() {
        return assignedCount != partitionCount();
    }

    Set<PartitionId> read(ByteString assignment) {
        return assignment.isEmpty()
                ? Set.of()
                : ConsumerProtocol.deserializeAssignment(assignment.asReadOnlyByteBuffer()).partitions().stream()
                        .map(partition -> new PartitionId(topics.lastingId, partition.partition()))
                        .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    private int partitionCount() {
        return topics.partitionsOf(Plan.SAFE_TOPIC).size();
    }

    private static boolean owns(Peer peer, TopicPartition partition) {
        return ConsumerProtocol.deserializeSubscription(peer.metadata().asReadOnlyByteBuffer())
                .ownedPartitions()
                .contains(partition);
    }

    private static TopicPartition named(int index) {
        return new TopicPartition(Plan.SAFE_TOPIC, index);
    }
}
