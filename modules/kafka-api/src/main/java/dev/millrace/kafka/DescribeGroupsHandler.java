package dev.millrace.kafka;

import dev.millrace.coordinator.GroupDescription;
import dev.millrace.coordinator.GroupDescription.ClassicData;
import dev.millrace.coordinator.GroupListing.Kind;
import dev.millrace.coordinator.GroupListing.State;
import dev.millrace.coordinator.classic.ConsumerProtocol;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;

/** Describes classic groups. Tools that are too old to ask about the other kind are shown those as classic too. */
final class DescribeGroupsHandler implements Handler<DescribeGroupsRequestData> {
    private static final int NOT_FOUND_VERSION = 6;
    private static final Failure NOT_CLASSIC =
            ErrorCode.UNKNOWN_GROUP.because("this is a group of the consumer protocol, not a classic one");

    private final Service service;

    DescribeGroupsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DescribeGroupsRequestData newRequest() {
        return new DescribeGroupsRequestData();
    }

    @Override
    public void handle(DescribeGroupsRequestData request, Exchange exchange) {
        Countdown.forEachDistinct(
                request.groups(),
                service.localGroups()::describe,
                (name, found) -> toWire(found, request.includeAuthorizedOperations(), exchange)
                        .setGroupId(name),
                groups -> exchange.answer(new DescribeGroupsResponseData().setGroups(groups)));
    }

    private DescribedGroup toWire(Result<GroupDescription> found, boolean withOperations, Exchange exchange) {
        if (!found.isOk()) {
            return failed(found.failure(), exchange);
        }
        GroupDescription group = found.value();
        if (group.listing().kind() != Kind.CLASSIC && exchange.version() >= NOT_FOUND_VERSION) {
            return failed(NOT_CLASSIC, exchange);
        }
        State state = group.listing().state();
        var answer = new DescribedGroup()
                .setGroupState(GroupStates.name(state == State.RECONCILING ? State.COMPLETING_REBALANCE : state))
                .setProtocolType(group.listing().protocolType())
                .setProtocolData(group.assignor())
                .setMembers(group.members().stream().map(this::toWire).toList());
        return withOperations ? answer.setAuthorizedOperations(ClusterView.GROUP_OPERATIONS) : answer;
    }

    private DescribedGroupMember toWire(GroupDescription.Member member) {
        ClassicData data = member.classic() != null
                ? member.classic()
                : new ClassicData(
                        ConsumerProtocol.writeSubscription(member.topics()),
                        ConsumerProtocol.writeAssignment(
                                0, member.assignment(), service.metadata().image()));
        return new DescribedGroupMember()
                .setMemberId(member.ref().memberId())
                .setGroupInstanceId(member.ref().instanceId())
                .setClientId(WireText.fit(member.clientId()))
                .setClientHost(member.clientHost())
                .setMemberMetadata(data.metadata().toByteArray())
                .setMemberAssignment(data.assignment().toByteArray());
    }

    /** In older versions, a group that does not exist is dead, and that is no error. */
    private static DescribedGroup failed(Failure failure, Exchange exchange) {
        boolean isUnknown = failure.code() == ErrorCode.UNKNOWN_GROUP;
        var answer = new DescribedGroup().setGroupState(isUnknown ? GroupStates.DEAD : "");
        if (exchange.version() >= NOT_FOUND_VERSION) {
            answer.setErrorMessage(failure.message());
        } else if (isUnknown) {
            return answer;
        }
        return answer.setErrorCode(exchange.report(GroupErrors.of(failure)));
    }
}
