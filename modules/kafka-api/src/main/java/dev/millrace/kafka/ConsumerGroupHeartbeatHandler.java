package dev.millrace.kafka;

import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.service.Service;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.TopicPartitions;

/** All that a member of the consumer protocol says to its group. */
final class ConsumerGroupHeartbeatHandler implements Handler<ConsumerGroupHeartbeatRequestData> {
    /** In this protocol the node sets it. */
    private static final int DEFAULT_SESSION_TIMEOUT = -1;

    /** Answers go in order, so one that waited for news would hold up the member's commits. */
    private static final long NO_WAIT = 0;

    private final Service service;

    ConsumerGroupHeartbeatHandler(Service service) {
        this.service = service;
    }

    @Override
    public ConsumerGroupHeartbeatRequestData newRequest() {
        return new ConsumerGroupHeartbeatRequestData();
    }

    @Override
    public void handle(ConsumerGroupHeartbeatRequestData request, Exchange exchange) {
        var heartbeat = new Heartbeat(
                request.groupId(),
                new MemberRef(request.memberId(), request.instanceId(), request.memberEpoch()),
                exchange.clientId(),
                exchange.clientHost(),
                request.rackId(),
                DEFAULT_SESSION_TIMEOUT,
                request.rebalanceTimeoutMs(),
                request.subscribedTopicNames(),
                request.subscribedTopicRegex(),
                request.serverAssignor(),
                request.topicPartitions() == null ? null : fromWire(request.topicPartitions()),
                NO_WAIT);
        service.localGroups()
                .heartbeat(
                        heartbeat,
                        outcome -> exchange.answer(
                                outcome.isOk() ? toWire(outcome.value()) : failed(outcome.failure(), exchange)));
    }

    private static Set<PartitionId> fromWire(List<ConsumerGroupHeartbeatRequestData.TopicPartitions> topics) {
        Set<PartitionId> partitions = new LinkedHashSet<>();
        for (var topic : topics) {
            UUID topicId = Uuids.fromWire(topic.topicId());
            topic.partitions().forEach(index -> partitions.add(new PartitionId(topicId, index)));
        }
        return partitions;
    }

    private static ConsumerGroupHeartbeatResponseData toWire(Membership membership) {
        var response = new ConsumerGroupHeartbeatResponseData()
                .setMemberId(membership.memberId())
                .setMemberEpoch(membership.epoch())
                .setHeartbeatIntervalMs(membership.heartbeatIntervalMs());
        if (membership.assignment() != null) {
            var assignment = new Assignment();
            TopicRequests.indexesByTopic(membership.assignment())
                    .forEach((topicId, indexes) -> assignment
                            .topicPartitions()
                            .add(new TopicPartitions()
                                    .setTopicId(Uuids.toWire(topicId))
                                    .setPartitions(indexes)));
            response.setAssignment(assignment);
        }
        return response;
    }

    private static ConsumerGroupHeartbeatResponseData failed(Failure failure, Exchange exchange) {
        // Of the errors that are worth a retry, clients know only those about the coordinator.
        KafkaError error = GroupErrors.of(failure);
        return new ConsumerGroupHeartbeatResponseData()
                .setErrorCode(exchange.report(
                        error == KafkaError.REBALANCE_IN_PROGRESS ? KafkaError.COORDINATOR_LOAD_IN_PROGRESS : error))
                .setErrorMessage(WireText.fit(failure.message()));
    }
}
