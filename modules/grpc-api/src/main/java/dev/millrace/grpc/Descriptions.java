package dev.millrace.grpc;

import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.v1.Broker;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.DiskState;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.QuorumMember;
import dev.millrace.raft.QuorumStatus;
import dev.millrace.service.Service;
import java.util.Objects;
import java.util.function.LongConsumer;

/** The cluster's metadata, as the public API shows it. */
final class Descriptions {
    private Descriptions() {}

    /** Inside, -1 stands for "none" or "unknown"; in the API, such a field is absent. */
    static void setIfKnown(long value, LongConsumer field) {
        if (value >= 0) {
            field.accept(value);
        }
    }

    static Cluster cluster(Service service) {
        MetadataView metadata = service.metadata();
        Cluster.Builder cluster =
                Cluster.newBuilder().setId(metadata.clusterId()).setNodeId(service.nodeId());
        setIfKnown(metadata.controllerId(), id -> cluster.setControllerId((int) id));
        for (Registration broker : metadata.image().brokers().values()) {
            cluster.addBrokers(Broker.newBuilder()
                    .setNodeId(broker.nodeId())
                    .setGrpcAddress(broker.endpoints().grpc().toString())
                    .setRack(Objects.requireNonNullElse(broker.endpoints().rack(), ""))
                    .setLive(broker.isLive())
                    .setDisk(disk(broker.disk())));
        }
        return cluster.build();
    }

    /** With no partitions listed. */
    static dev.millrace.proto.v1.Topic.Builder outline(Topic topic) {
        return dev.millrace.proto.v1.Topic.newBuilder()
                .setName(topic.name())
                .setId(topic.id().toString())
                .setPartitionCount(topic.partitions().size())
                .setReplicationFactor(replicationFactor(topic))
                .setMaxBatchBytes(topic.settings().maxBatchBytes())
                .setInternal(topic.isInternal());
    }

    static dev.millrace.proto.v1.Topic.Builder inFull(Topic topic) {
        var described = outline(topic);
        for (int index = 0; index < topic.partitions().size(); index++) {
            described.addPartitions(partition(topic, index));
        }
        return described;
    }

    static Partition partition(Topic topic, int index) {
        PartitionState state = topic.partitions().get(index);
        Partition.Builder partition = Partition.newBuilder()
                .setIndex(index)
                .setLeaderEpoch(state.leaderEpoch())
                .addAllReplicas(state.replicas())
                .addAllIsr(state.isr())
                .addAllEligible(state.eligible());
        setIfKnown(state.leader(), leader -> partition.setLeader((int) leader));
        return partition.build();
    }

    static DescribeQuorumResponse quorum(QuorumStatus status) {
        return DescribeQuorumResponse.newBuilder()
                .setLeaderId(status.leaderId())
                .setTerm(status.term())
                .setCommittedEnd(status.committedEnd())
                .addAllVoters(status.voters().stream().map(Descriptions::member).toList())
                .addAllObservers(
                        status.observers().stream().map(Descriptions::member).toList())
                .build();
    }

    static DiskState disk(DiskHealth health) {
        return switch (health) {
            case HEALTHY -> DiskState.DISK_STATE_HEALTHY;
            case FULL -> DiskState.DISK_STATE_FULL;
            case STALLED -> DiskState.DISK_STATE_STALLED;
            case OFFLINE -> DiskState.DISK_STATE_OFFLINE;
        };
    }

    private static QuorumMember member(QuorumStatus.Member member) {
        QuorumMember.Builder described = QuorumMember.newBuilder()
                .setNodeId(member.nodeId())
                .setStorageId(member.storageId().toString());
        setIfKnown(member.end(), described::setLogEnd);
        setIfKnown(member.lastContactMs(), described::setLastContactMs);
        setIfKnown(member.lastCaughtUpMs(), described::setLastCaughtUpMs);
        return described.build();
    }

    private static int replicationFactor(Topic topic) {
        return topic.partitions().get(0).replicas().size();
    }
}
