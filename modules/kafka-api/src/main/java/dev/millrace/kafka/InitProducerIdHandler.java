package dev.millrace.kafka;

import dev.millrace.service.Service;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;

/** Gives an idempotent producer a fresh id. One that asks for a higher epoch gets a fresh id too, as in Kafka. */
final class InitProducerIdHandler implements Handler<InitProducerIdRequestData> {
    private static final long TIMEOUT_MS = 10_000;

    private final Service service;

    InitProducerIdHandler(Service service) {
        this.service = service;
    }

    @Override
    public InitProducerIdRequestData newRequest() {
        return new InitProducerIdRequestData();
    }

    @Override
    public void handle(InitProducerIdRequestData request, Exchange exchange) {
        if (request.transactionalId() != null) {
            refuse(exchange, KafkaError.UNSUPPORTED_VERSION);
            return;
        }
        service.admin().newProducerId(TIMEOUT_MS, id -> {
            if (id.isOk()) {
                exchange.answer(new InitProducerIdResponseData().setProducerId(id.value()));
            } else {
                refuse(exchange, KafkaError.COORDINATOR_LOAD_IN_PROGRESS); // which every client retries
            }
        });
    }

    private static void refuse(Exchange exchange, KafkaError error) {
        exchange.answer(new InitProducerIdResponseData()
                .setErrorCode(exchange.report(error))
                .setProducerEpoch((short) -1));
    }
}
