package dev.millrace.kafka;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.Set;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Member;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.TopicPartitions;

/** Describes groups of the consumer protocol. A classic one is not found, which sends clients on to DescribeGroups. */
final class ConsumerGroupDescribeHandler implements Handler<ConsumerGroupDescribeRequestData> {
    private static final byte CLASSIC_MEMBER = 0;
    private static final byte CONSUMER_MEMBER = 1;
    private static final Failure CLASSIC =
            ErrorCode.UNKNOWN_GROUP.because("this is a classic group, not one of the consumer protocol");

    private final Service service;

    ConsumerGroupDescribeHandler(Service service) {
        this.service = service;
    }

    @Override
    public ConsumerGroupDescribeRequestData newRequest() {
        return new ConsumerGroupDescribeRequestData();
    }

    @Override
    public void handle(ConsumerGroupDescribeRequestData request, Exchange exchange) {
        Countdown.forEachDistinct(
                request.groupIds(),
                service.localGroups()::describe,
                (name, found) -> toWire(found, request.includeAuthorizedOperations(), exchange)
                        .setGroupId(name),
                groups -> exchange.answer(new ConsumerGroupDescribeResponseData().setGroups(groups)));
    }

    private DescribedGroup toWire(Result<GroupDescription> found, boolean withOperations, Exchange exchange) {
        if (!found.isOk() || found.value().listing().kind() == Kind.CLASSIC) {
            Failure failure = found.isOk() ? CLASSIC : found.failure();
            return new DescribedGroup()
                    .setErrorCode(exchange.report(GroupErrors.of(failure)))
                    .setErrorMessage(failure.message());
        }
        GroupDescription group = found.value();
        var answer = new DescribedGroup()
                .setGroupState(GroupStates.name(group.listing().state()))
                .setGroupEpoch(group.epoch())
                .setAssignmentEpoch(group.epoch())
                .setAssignorName(group.assignor())
                .setMembers(group.members().stream().map(this::toWire).toList());
        return withOperations ? answer.setAuthorizedOperations(ClusterView.GROUP_OPERATIONS) : answer;
    }

    private Member toWire(GroupDescription.Member member) {
        return new Member()
                .setMemberId(member.ref().memberId())
                .setInstanceId(member.ref().instanceId())
                .setMemberEpoch(member.ref().epoch())
                .setRackId(member.rack() == null ? null : WireText.fit(member.rack()))
                .setClientId(WireText.fit(member.clientId()))
                .setClientHost(member.clientHost())
                .setSubscribedTopicNames(
                        member.topics().stream().map(WireText::fit).toList())
                .setSubscribedTopicRegex(member.pattern().isEmpty() ? null : WireText.fit(member.pattern()))
                .setAssignment(toWire(member.assignment()))
                .setTargetAssignment(toWire(member.target()))
                .setMemberType(member.classic() == null ? CONSUMER_MEMBER : CLASSIC_MEMBER);
    }

    private Assignment toWire(Set<PartitionId> partitions) {
        var assignment = new Assignment();
        TopicRequests.indexesByTopic(partitions).forEach((topicId, indexes) -> {
            Topic topic = service.metadata().image().topic(topicId);
            if (topic != null) {
                assignment
                        .topicPartitions()
                        .add(new TopicPartitions()
                                .setTopicId(Uuids.toWire(topicId))
                                .setTopicName(topic.name())
                                .setPartitions(indexes));
            }
        });
        return assignment;
    }
}
