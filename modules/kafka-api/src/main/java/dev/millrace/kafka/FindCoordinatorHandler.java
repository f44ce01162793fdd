package dev.millrace.kafka;

import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData.Coordinator;

/** Says that there is no coordinator. The API is served because librdkafka uses lz4 only where it is. */
final class FindCoordinatorHandler implements Handler<FindCoordinatorRequestData> {
    private static final int MANY_KEYS_VERSION = 4;
    private static final byte TRANSACTION_KEY = 1;

    @Override
    public FindCoordinatorRequestData newRequest() {
        return new FindCoordinatorRequestData();
    }

    @Override
    public void handle(FindCoordinatorRequestData request, Exchange exchange) {
        // A consumer of assigned partitions may ask, and carries on. A transactional producer has nothing to wait for.
        boolean transactional = request.keyType() == TRANSACTION_KEY;
        short error =
                exchange.report(transactional ? KafkaError.UNSUPPORTED_VERSION : KafkaError.COORDINATOR_NOT_AVAILABLE);
        String message = transactional
                ? "this cluster has no transaction coordinator; leave transactional.id unset"
                : "this cluster has no group coordinator; assign partitions, and leave group.id unset";
        var response = new FindCoordinatorResponseData();
        if (exchange.version() < MANY_KEYS_VERSION) {
            response.setErrorCode(error).setErrorMessage(message).setNodeId(-1).setPort(-1);
        }
        for (String key : request.coordinatorKeys()) {
            response.coordinators()
                    .add(new Coordinator()
                            .setKey(key)
                            .setErrorCode(error)
                            .setErrorMessage(message)
                            .setNodeId(-1)
                            .setPort(-1));
        }
        exchange.answer(response);
    }
}
