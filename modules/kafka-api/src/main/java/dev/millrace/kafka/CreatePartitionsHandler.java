package dev.millrace.kafka;

import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsAssignment;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreatePartitionsResponseData.CreatePartitionsTopicResult;

/** Adds partitions to topics. */
final class CreatePartitionsHandler implements Handler<CreatePartitionsRequestData> {
    private final Service service;

    CreatePartitionsHandler(Service service) {
        this.service = service;
    }

    @Override
    public CreatePartitionsRequestData newRequest() {
        return new CreatePartitionsRequestData();
    }

    @Override
    public void handle(CreatePartitionsRequestData request, Exchange exchange) {
        var response = new CreatePartitionsResponseData();
        var changes = new Countdown(() -> exchange.answer(response));
        long timeoutMs = TopicRequests.timeoutMs(request.timeoutMs());
        for (List<CreatePartitionsTopic> entries :
                TopicRequests.byTopic(request.topics(), CreatePartitionsTopic::name)) {
            CreatePartitionsTopic topic = entries.get(0);
            var answer = new CreatePartitionsTopicResult().setName(topic.name());
            response.results().add(answer);
            Consumer<Result<UUID>> callback = changes.expect(result -> {
                if (!result.isOk()) {
                    answer.setErrorCode(exchange.report(result.failure()))
                            .setErrorMessage(result.failure().message());
                }
            });
            if (entries.size() > 1) {
                callback.accept(TopicRequests.REPEATED.asResult());
            } else {
                service.admin()
                        .growTopic(
                                topic.name(),
                                topic.count(),
                                assignment(topic),
                                request.validateOnly(),
                                timeoutMs,
                                callback);
            }
        }
        changes.start();
    }

    private static List<List<Integer>> assignment(CreatePartitionsTopic topic) {
        return topic.assignments() == null
                ? List.of()
                : topic.assignments().stream()
                        .map(CreatePartitionsAssignment::brokerIds)
                        .toList();
    }
}
