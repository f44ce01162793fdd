package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.Address;
import dev.millrace.proto.PartitionId;
import dev.millrace.service.Service;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One image of the cluster, as the clients of one listener see it. */
record ClusterView(MetadataImage image, String listener) {
    /** Every operation on a topic, as a set of Kafka's ACL operation codes: nothing is forbidden. */
    static final int TOPIC_OPERATIONS = 0b1101_1111_1000;

    /** Likewise, for the cluster. */
    static final int CLUSTER_OPERATIONS = 0b1_1111_1010_0000;

    /** Likewise, for a group. */
    static final int GROUP_OPERATIONS = 0b1101_0100_1000;

    /** A broker that has the listener. */
    record Broker(int id, String host, int port, @Nullable String rack, boolean isLive) {}

    /** Where a client that has the wrong leader should go. */
    record LeaderHint(Broker leader, int leaderEpoch) {}

    static ClusterView of(Service service, Exchange exchange) {
        return new ClusterView(service.metadata().image(), exchange.listener());
    }

    /** In order of id, fenced ones too. */
    List<Broker> brokers() {
        return image.brokers().keySet().stream()
                .map(this::broker)
                .filter(Objects::nonNull)
                .toList();
    }

    List<Broker> liveBrokers() {
        return brokers().stream().filter(Broker::isLive).toList();
    }

    /** Where clients send administration. Any broker forwards it, so a live one stands in for a controller. */
    int controllerId(int activeControllerId) {
        return isReachable(activeControllerId)
                ? activeControllerId
                : liveBrokers().stream().mapToInt(Broker::id).findFirst().orElse(-1);
    }

    /** The partition's leader, or none if clients cannot reach it. */
    int leaderId(PartitionState partition) {
        return isReachable(partition.leader()) ? partition.leader() : PartitionState.NO_LEADER;
    }

    /** Null if there is none that clients can reach. */
    @Nullable
    Broker liveLeader(PartitionId id) {
        PartitionState partition = image.partition(id);
        return partition == null ? null : broker(leaderId(partition));
    }

    List<Integer> offlineReplicas(PartitionState partition) {
        return partition.replicas().stream().filter(id -> !isReachable(id)).toList();
    }

    /** Null when unsure, since clients trust a hint over their own metadata. */
    @Nullable
    LeaderHint leaderHint(PartitionId id, KafkaError error, int thisNodeId) {
        PartitionState partition = error.asksForLeader() ? image.partition(id) : null;
        if (partition == null || (partition.leader() == thisNodeId && error == KafkaError.NOT_LEADER_OR_FOLLOWER)) {
            return null;
        }
        Broker leader = broker(partition.leader());
        return leader != null && leader.isLive() ? new LeaderHint(leader, partition.leaderEpoch()) : null;
    }

    private boolean isReachable(int nodeId) {
        Broker broker = broker(nodeId);
        return broker != null && broker.isLive();
    }

    private @Nullable Broker broker(int nodeId) {
        Registration broker = image.broker(nodeId);
        if (broker == null) {
            return null;
        }
        Address address = broker.endpoints().kafka().get(listener);
        return address == null
                ? null
                : new Broker(
                        nodeId,
                        address.host(),
                        address.port(),
                        broker.endpoints().rack(),
                        broker.isLive());
    }
}
