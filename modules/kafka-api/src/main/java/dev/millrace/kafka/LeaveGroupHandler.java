package dev.millrace.kafka;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.proto.Failure;
import dev.millrace.service.Service;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;

/** Takes members out of a group, at their own wish or an operator's. */
final class LeaveGroupHandler implements Handler<LeaveGroupRequestData> {
    private static final int MANY_MEMBERS_VERSION = 3;

    private final Service service;

    LeaveGroupHandler(Service service) {
        this.service = service;
    }

    @Override
    public LeaveGroupRequestData newRequest() {
        return new LeaveGroupRequestData();
    }

    @Override
    public void handle(LeaveGroupRequestData request, Exchange exchange) {
        boolean isOfMany = exchange.version() >= MANY_MEMBERS_VERSION;
        List<MemberRef> members = isOfMany
                ? request.members().stream()
                        .map(member -> new MemberRef(member.memberId(), member.groupInstanceId(), -1))
                        .toList()
                : List.of(new MemberRef(request.memberId(), null, -1));
        service.classicGroups().leave(request.groupId(), members, result -> {
            var response = new LeaveGroupResponseData();
            if (!result.isOk()) {
                response.setErrorCode(report(Optional.of(result.failure()), exchange));
            } else if (!isOfMany) {
                response.setErrorCode(report(result.value().get(0), exchange));
            } else {
                for (int i = 0; i < members.size(); i++) {
                    response.members()
                            .add(new MemberResponse()
                                    .setMemberId(members.get(i).memberId())
                                    .setGroupInstanceId(members.get(i).instanceId())
                                    .setErrorCode(report(result.value().get(i), exchange)));
                }
            }
            exchange.answer(response);
        });
    }

    private static short report(Optional<Failure> outcome, Exchange exchange) {
        return outcome.isPresent() ? exchange.report(GroupErrors.ofClassic(outcome.get())) : 0;
    }
}
