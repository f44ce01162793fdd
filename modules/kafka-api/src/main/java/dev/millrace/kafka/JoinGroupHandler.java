package dev.millrace.kafka;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Join;
import dev.millrace.coordinator.ClassicGroups.JoinOutcome;
import dev.millrace.coordinator.ClassicGroups.Peer;
import dev.millrace.coordinator.ClassicGroups.Protocol;
import dev.millrace.service.Service;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;

/** Puts a classic member in its group's next generation. The answer waits for the other members. */
final class JoinGroupHandler implements Handler<JoinGroupRequestData> {
    private static final int TWO_STEP_VERSION = 4;
    private static final int NULL_PROTOCOL_VERSION = 7;
    private static final int SKIP_ASSIGNMENT_VERSION = 9;

    private final Service service;
    private final Refusals refusals;

    JoinGroupHandler(Service service) {
        this.service = service;
        this.refusals = new Refusals(service.loop());
    }

    @Override
    public JoinGroupRequestData newRequest() {
        return new JoinGroupRequestData();
    }

    @Override
    public void handle(JoinGroupRequestData request, Exchange exchange) {
        String group = request.groupId();
        String memberId = request.memberId();
        service.classicGroups().join(fromWire(request, exchange), result -> {
            if (!result.isOk()) {
                refusals.note(exchange, group, result.failure());
                exchange.answer(failed(GroupErrors.ofClassic(result.failure()), memberId, exchange));
            } else if (result.value() instanceof JoinOutcome.IdRequired required) {
                exchange.answer(failed(KafkaError.MEMBER_ID_REQUIRED, required.memberId(), exchange));
            } else {
                exchange.answer(toWire((JoinOutcome.Joined) result.value()));
            }
        });
    }

    private static Join fromWire(JoinGroupRequestData request, Exchange exchange) {
        return new Join(
                request.groupId(),
                request.memberId(),
                request.groupInstanceId(),
                exchange.clientId(),
                exchange.clientHost(),
                request.sessionTimeoutMs(),
                request.rebalanceTimeoutMs() < 0 ? request.sessionTimeoutMs() : request.rebalanceTimeoutMs(),
                request.protocolType(),
                request.protocols().stream()
                        .map(protocol -> new Protocol(protocol.name(), ByteString.copyFrom(protocol.metadata())))
                        .toList(),
                exchange.version() >= TWO_STEP_VERSION,
                exchange.version() >= SKIP_ASSIGNMENT_VERSION);
    }

    private static JoinGroupResponseData toWire(JoinOutcome.Joined joined) {
        var response = new JoinGroupResponseData()
                .setMemberId(joined.memberId())
                .setGenerationId(joined.generation())
                .setProtocolType(joined.protocolType())
                .setProtocolName(joined.protocol())
                .setLeader(joined.leaderId())
                .setSkipAssignment(joined.skipAssignment());
        for (Peer peer : joined.members()) {
            response.members()
                    .add(new JoinGroupResponseMember()
                            .setMemberId(peer.memberId())
                            .setGroupInstanceId(peer.instanceId())
                            .setMetadata(peer.metadata().toByteArray()));
        }
        return response;
    }

    private static JoinGroupResponseData failed(KafkaError error, String memberId, Exchange exchange) {
        return new JoinGroupResponseData()
                .setErrorCode(exchange.report(error))
                .setMemberId(memberId)
                .setProtocolName(exchange.version() >= NULL_PROTOCOL_VERSION ? null : "");
    }
}
