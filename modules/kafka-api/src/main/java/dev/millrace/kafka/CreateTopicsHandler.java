package dev.millrace.kafka;

import dev.millrace.metadata.CreatedTopic;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.settings.Described;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicConfigs;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;

/** Creates topics. Each is answered once it can be used through any live broker. */
final class CreateTopicsHandler implements Handler<CreateTopicsRequestData> {
    private final Service service;

    CreateTopicsHandler(Service service) {
        this.service = service;
    }

    @Override
    public CreateTopicsRequestData newRequest() {
        return new CreateTopicsRequestData();
    }

    @Override
    public CreateTopicsRequestData read(RequestReader reader, short version) {
        return new CreateTopicsReader(reader, version).read();
    }

    @Override
    public void handle(CreateTopicsRequestData request, Exchange exchange) {
        var response = new CreateTopicsResponseData();
        var creations = new Countdown(() -> exchange.answer(response));
        long timeoutMs = TopicRequests.timeoutMs(request.timeoutMs());
        for (List<CreatableTopic> entries : TopicRequests.byTopic(request.topics(), CreatableTopic::name)) {
            var answer = new CreatableTopicResult().setName(entries.get(0).name());
            response.topics().add(answer);
            Consumer<Result<CreatedTopic>> callback = creations.expect(result -> record(result, answer, exchange));
            Result<NewTopic> topic = entries.size() > 1 ? TopicRequests.REPEATED.asResult() : translate(entries.get(0));
            if (topic.isOk()) {
                service.admin().createTopic(topic.value(), request.validateOnly(), timeoutMs, callback);
            } else {
                callback.accept(topic.failure().asResult());
            }
        }
        creations.start();
    }

    private static Result<NewTopic> translate(CreatableTopic topic) {
        Map<String, String> settings = new LinkedHashMap<>();
        for (CreatableTopicConfig setting : topic.configs()) {
            if (setting.value() == null) {
                return ErrorCode.INVALID_SETTING
                        .because(Text.quote(setting.name()) + " needs a value")
                        .asResult();
            }
            settings.put(setting.name(), setting.value());
        }
        return assignment(topic)
                .map(assignment -> new NewTopic(
                        topic.name(), topic.numPartitions(), topic.replicationFactor(), assignment, settings));
    }

    private static Result<List<List<Integer>>> assignment(CreatableTopic topic) {
        boolean hasCounts = topic.numPartitions() != NewTopic.DEFAULT || topic.replicationFactor() != NewTopic.DEFAULT;
        if (hasCounts && !topic.assignments().isEmpty()) {
            return ErrorCode.INVALID_REQUEST
                    .because("with an assignment, the partition count and the replication factor must be -1")
                    .asResult();
        }
        Map<Integer, List<Integer>> byIndex = new HashMap<>(); // The codec's own look-up walks its whole table.
        topic.assignments().forEach(entry -> byIndex.put(entry.partitionIndex(), entry.brokerIds()));
        List<List<Integer>> assignment = new ArrayList<>();
        for (int index = 0; index < topic.assignments().size(); index++) {
            List<Integer> replicas = byIndex.get(index);
            if (replicas == null) {
                return ErrorCode.INVALID_ASSIGNMENT
                        .because("the assignment lacks partition " + index + "; number partitions from 0, without gaps")
                        .asResult();
            }
            assignment.add(replicas);
        }
        return Result.ok(assignment);
    }

    private static void record(Result<CreatedTopic> result, CreatableTopicResult answer, Exchange exchange) {
        if (!result.isOk()) {
            answer.setErrorCode(exchange.report(result.failure()))
                    .setErrorMessage(result.failure().message());
            return;
        }
        CreatedTopic topic = result.value();
        answer.setTopicId(Uuids.toWire(topic.id()))
                .setErrorMessage(null)
                .setNumPartitions(topic.partitions())
                .setReplicationFactor((short) topic.replicationFactor())
                .setConfigs(Described.ofTopic(topic.settings(), topic.replicationFactor()).stream()
                        .map(setting -> new CreatableTopicConfigs()
                                .setName(setting.name())
                                .setValue(setting.value())
                                .setConfigSource(ConfigEntries.source(setting.source())))
                        .toList());
    }
}
