package dev.millrace.kafka;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResult;
import org.apache.kafka.common.message.DeleteTopicsResponseData.DeletableTopicResultCollection;

/** Deletes topics, by name or by id. */
final class DeleteTopicsHandler implements Handler<DeleteTopicsRequestData> {
    private final Service service;

    DeleteTopicsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DeleteTopicsRequestData newRequest() {
        return new DeleteTopicsRequestData();
    }

    @Override
    public void handle(DeleteTopicsRequestData request, Exchange exchange) {
        List<DeleteTopicState> topics = new ArrayList<>(request.topics());
        request.topicNames().forEach(name -> topics.add(new DeleteTopicState().setName(name)));
        List<DeletableTopicResult> answers = new ArrayList<>();
        // The response hashes its entries by name, so they join it only when their names are known.
        var deletions = new Countdown(() -> {
            var results = new DeletableTopicResultCollection(TopicRequests.tableSize(answers.size()));
            results.addAll(answers);
            exchange.answer(new DeleteTopicsResponseData().setResponses(results));
        });
        long timeoutMs = TopicRequests.timeoutMs(request.timeoutMs());
        for (List<DeleteTopicState> entries : TopicRequests.byTopic(topics, topic -> topic)) {
            String name = entries.get(0).name();
            Uuid id = entries.get(0).topicId();
            var answer = new DeletableTopicResult().setName(name).setTopicId(id);
            answers.add(answer);
            if (entries.size() > 1) {
                refuse(answer, TopicRequests.REPEATED, exchange);
            } else if ((name != null) == Uuids.isGiven(id)) {
                refuse(answer, ErrorCode.INVALID_REQUEST.because("give either a topic's name or its id"), exchange);
            } else if (name != null) {
                service.admin()
                        .deleteTopic(name, timeoutMs, deletions.expect(result -> recordId(result, answer, exchange)));
            } else {
                service.admin()
                        .deleteTopic(
                                Uuids.fromWire(id),
                                timeoutMs,
                                deletions.expect(result -> recordName(result, answer, exchange)));
            }
        }
        deletions.start();
    }

    private static void recordId(Result<UUID> result, DeletableTopicResult answer, Exchange exchange) {
        if (result.isOk()) {
            answer.setTopicId(Uuids.toWire(result.value()));
        } else {
            refuse(answer, result.failure(), exchange);
        }
    }

    private static void recordName(Result<String> result, DeletableTopicResult answer, Exchange exchange) {
        if (result.isOk()) {
            answer.setName(result.value());
        } else {
            refuse(answer, result.failure(), exchange);
        }
    }

    private static void refuse(DeletableTopicResult answer, Failure failure, Exchange exchange) {
        boolean unknownId = answer.name() == null && failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
        answer.setErrorCode(exchange.report(unknownId ? KafkaError.UNKNOWN_TOPIC_ID : KafkaError.of(failure)))
                .setErrorMessage(failure.message());
    }
}
