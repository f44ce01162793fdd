package dev.millrace.kafka;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.proto.ErrorCode;
import dev.millrace.service.Service;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;

/** Keeps a classic member's session, and tells it of a rebalance. */
final class HeartbeatHandler implements Handler<HeartbeatRequestData> {
    private final Service service;

    HeartbeatHandler(Service service) {
        this.service = service;
    }

    @Override
    public HeartbeatRequestData newRequest() {
        return new HeartbeatRequestData();
    }

    @Override
    public void handle(HeartbeatRequestData request, Exchange exchange) {
        var member = new MemberRef(request.memberId(), request.groupInstanceId(), request.generationId());
        service.classicGroups().heartbeat(request.groupId(), member, outcome -> {
            var response = new HeartbeatResponseData();
            // Clients expect no loading coordinator here, and once it has loaded it grants a whole session.
            outcome.filter(failure -> failure.code() != ErrorCode.COORDINATOR_LOADING)
                    .ifPresent(failure -> response.setErrorCode(exchange.report(GroupErrors.ofClassic(failure))));
            exchange.answer(response);
        });
    }
}
