package dev.millrace.kafka;

import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.kafka.ClusterView.Broker;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Timer;
import dev.millrace.service.Service;
import java.util.List;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;

/** Names the leader of each group's partition of the offsets topic. */
final class FindCoordinatorHandler implements Handler<FindCoordinatorRequestData> {
    /** A new cluster or an election is waited for, as some clients show the error to their users. */
    static final long WAIT_MS_MAX = 3000;

    private static final int MANY_KEYS_VERSION = 4;
    private static final byte GROUP_KEY = 0;
    private static final byte TRANSACTION_KEY = 1;

    private final Service service;

    FindCoordinatorHandler(Service service) {
        this.service = service;
    }

    @Override
    public FindCoordinatorRequestData newRequest() {
        return new FindCoordinatorRequestData();
    }

    @Override
    public void handle(FindCoordinatorRequestData request, Exchange exchange) {
        List<String> keys = exchange.version() < MANY_KEYS_VERSION ? List.of(request.key()) : request.coordinatorKeys();
        if (request.keyType() != GROUP_KEY) {
            String message = request.keyType() == TRANSACTION_KEY
                    ? "this cluster has no transaction coordinator; leave transactional.id unset"
                    : "this cluster coordinates only consumer groups";
            short error = exchange.report(KafkaError.UNSUPPORTED_VERSION);
            answer(exchange, keys.stream().map(key -> none(key, error, message)).toList());
        } else if (allHaveCoordinators(keys, exchange)) {
            answerGroups(keys, exchange);
        } else {
            exchange.onAbandoned(new Wait(keys, exchange)::end);
        }
    }

    private boolean allHaveCoordinators(List<String> groups, Exchange exchange) {
        ClusterView view = ClusterView.of(service, exchange);
        return groups.stream().allMatch(group -> coordinator(group, view).isOk());
    }

    private void answerGroups(List<String> groups, Exchange exchange) {
        ClusterView view = ClusterView.of(service, exchange);
        answer(
                exchange,
                groups.stream()
                        .map(group -> toWire(group, coordinator(group, view), exchange))
                        .toList());
    }

    private static Result<Broker> coordinator(String group, ClusterView view) {
        return OffsetsTopic.partitionOf(group, view.image()).flatMap(partition -> {
            Broker leader = view.liveLeader(partition);
            return leader != null
                    ? Result.ok(leader)
                    : ErrorCode.COORDINATOR_NOT_AVAILABLE
                            .because("partition " + partition.index() + " of the offsets topic has no leader on the"
                                    + " listener " + view.listener())
                            .asResult();
        });
    }

    private static Coordinator toWire(String group, Result<Broker> found, Exchange exchange) {
        if (!found.isOk()) {
            return none(group, exchange.report(found.failure()), found.failure().message());
        }
        return new Coordinator()
                .setKey(group)
                .setErrorMessage(null)
                .setNodeId(found.value().id())
                .setHost(found.value().host())
                .setPort(found.value().port());
    }

    private static Coordinator none(String key, short error, String message) {
        return new Coordinator()
                .setKey(key)
                .setErrorCode(error)
                .setErrorMessage(message)
                .setNodeId(-1)
                .setPort(-1);
    }

    private static void answer(Exchange exchange, List<Coordinator> coordinators) {
        if (exchange.version() >= MANY_KEYS_VERSION) {
            exchange.answer(new FindCoordinatorResponseData().setCoordinators(coordinators));
            return;
        }
        Coordinator only = coordinators.get(0);
        exchange.answer(new FindCoordinatorResponseData()
                .setErrorCode(only.errorCode())
                .setErrorMessage(only.errorMessage())
                .setNodeId(only.nodeId())
                .setHost(only.host())
                .setPort(only.port()));
    }

    /** A request that is held until each of its groups has a coordinator. */
    private final class Wait {
        private final List<String> groups;
        private final Exchange exchange;
        private final Timer timer;
        private final MetadataView.Watch watch;

        Wait(List<String> groups, Exchange exchange) {
            this.groups = groups;
            this.exchange = exchange;
            timer = service.loop().schedule(WAIT_MS_MAX, this::end);
            watch = service.metadata().watch(change -> {
                if (allHaveCoordinators(groups, exchange)) {
                    end();
                }
            });
        }

        void end() {
            timer.cancel();
            watch.cancel();
            answerGroups(groups, exchange);
        }
    }
}
