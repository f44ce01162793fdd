package dev.millrace.kafka;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.raft.QuorumStatus;
import dev.millrace.service.Service;
import java.util.List;
import java.util.TreeMap;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DescribeQuorumRequestData;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Listener;
import org.apache.kafka.common.message.DescribeQuorumResponseData.Node;
import org.apache.kafka.common.message.DescribeQuorumResponseData.PartitionData;
import org.apache.kafka.common.message.DescribeQuorumResponseData.ReplicaState;
import org.apache.kafka.common.message.DescribeQuorumResponseData.TopicData;

/** Describes the Raft quorum, which the protocol presents as the one partition of a topic. */
final class DescribeQuorumHandler implements Handler<DescribeQuorumRequestData> {
    private static final String METADATA_TOPIC = "__cluster_metadata";
    private static final String PEER_LISTENER = "CONTROLLER";
    private static final int NODES_VERSION = 2;
    private static final long TIMEOUT_MS = 10_000;

    private final Service service;

    DescribeQuorumHandler(Service service) {
        this.service = service;
    }

    @Override
    public DescribeQuorumRequestData newRequest() {
        return new DescribeQuorumRequestData();
    }

    @Override
    public void handle(DescribeQuorumRequestData request, Exchange exchange) {
        if (!asksForMetadataPartition(request)) {
            refuse(exchange, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION.because("ask for partition 0 of " + METADATA_TOPIC));
            return;
        }
        service.admin().describeQuorum(TIMEOUT_MS, status -> {
            if (status.isOk()) {
                exchange.answer(describe(status.value(), exchange.version() >= NODES_VERSION));
            } else {
                refuse(exchange, status.failure());
            }
        });
    }

    private static boolean asksForMetadataPartition(DescribeQuorumRequestData request) {
        if (request.topics().size() != 1) {
            return false;
        }
        var topic = request.topics().get(0);
        return topic.topicName().equals(METADATA_TOPIC)
                && topic.partitions().size() == 1
                && topic.partitions().get(0).partitionIndex() == 0;
    }

    private static void refuse(Exchange exchange, Failure failure) {
        exchange.answer(new DescribeQuorumResponseData()
                .setErrorCode(exchange.report(failure))
                .setErrorMessage(failure.message()));
    }

    private DescribeQuorumResponseData describe(QuorumStatus status, boolean withNodes) {
        var partition = new PartitionData()
                .setLeaderId(status.leaderId())
                .setLeaderEpoch((int) Math.min(status.term(), Integer.MAX_VALUE))
                .setHighWatermark(status.committedEnd())
                .setCurrentVoters(describe(status.voters(), withNodes))
                .setObservers(describe(status.observers(), withNodes));
        var response = new DescribeQuorumResponseData()
                .setTopics(List.of(new TopicData().setTopicName(METADATA_TOPIC).setPartitions(List.of(partition))));
        if (withNodes) {
            new TreeMap<>(service.voters()).forEach((id, address) -> {
                var node = new Node().setNodeId(id);
                node.listeners()
                        .add(new Listener()
                                .setName(PEER_LISTENER)
                                .setHost(address.host())
                                .setPort(address.port()));
                response.nodes().add(node);
            });
        }
        return response;
    }

    private static List<ReplicaState> describe(List<QuorumStatus.Member> members, boolean withStorageIds) {
        return members.stream()
                .map(member -> new ReplicaState()
                        .setReplicaId(member.nodeId())
                        .setReplicaDirectoryId(withStorageIds ? Uuids.toWire(member.storageId()) : Uuid.ZERO_UUID)
                        .setLogEndOffset(member.end())
                        .setLastFetchTimestamp(member.lastContactMs())
                        .setLastCaughtUpTimestamp(member.lastCaughtUpMs()))
                .toList();
    }
}
