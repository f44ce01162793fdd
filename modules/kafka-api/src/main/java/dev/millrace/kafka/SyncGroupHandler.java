package dev.millrace.kafka;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.ClassicGroups.Sync;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.service.Service;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;

/** Gives a classic member its assignment. The answer waits for the leader, which brings everyone's. */
final class SyncGroupHandler implements Handler<SyncGroupRequestData> {
    private final Service service;
    private final Refusals refusals;

    SyncGroupHandler(Service service) {
        this.service = service;
        this.refusals = new Refusals(service.loop());
    }

    @Override
    public SyncGroupRequestData newRequest() {
        return new SyncGroupRequestData();
    }

    @Override
    public void handle(SyncGroupRequestData request, Exchange exchange) {
        String group = request.groupId();
        service.classicGroups().sync(fromWire(request), result -> {
            var response = new SyncGroupResponseData();
            if (result.isOk()) {
                response.setProtocolType(result.value().protocolType())
                        .setProtocolName(result.value().protocol())
                        .setAssignment(result.value().assignment().toByteArray());
            } else {
                refusals.note(exchange, group, result.failure());
                response.setErrorCode(exchange.report(errorOf(result.failure())));
            }
            exchange.answer(response);
        });
    }

    private static Sync fromWire(SyncGroupRequestData request) {
        Map<String, ByteString> assignments = new LinkedHashMap<>();
        request.assignments().forEach(each -> assignments.put(each.memberId(), ByteString.copyFrom(each.assignment())));
        return new Sync(
                request.groupId(),
                new MemberRef(request.memberId(), request.groupInstanceId(), request.generationId()),
                request.protocolType(),
                request.protocolName(),
                assignments);
    }

    /** Clients expect no loading coordinator here, since one has just answered their join. */
    private static KafkaError errorOf(Failure failure) {
        return failure.code() == ErrorCode.COORDINATOR_LOADING
                ? KafkaError.REBALANCE_IN_PROGRESS
                : GroupErrors.ofClassic(failure);
    }
}
