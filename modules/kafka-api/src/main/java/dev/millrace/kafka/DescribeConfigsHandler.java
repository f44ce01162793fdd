package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.settings.Described;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.jspecify.annotations.Nullable;

/** Describes the settings of topics, of groups, of any one broker, and of all brokers. */
final class DescribeConfigsHandler implements Handler<DescribeConfigsRequestData> {
    private final Service service;

    DescribeConfigsHandler(Service service) {
        this.service = service;
    }

    @Override
    public DescribeConfigsRequestData newRequest() {
        return new DescribeConfigsRequestData();
    }

    @Override
    public void handle(DescribeConfigsRequestData request, Exchange exchange) {
        var response = new DescribeConfigsResponseData();
        Set<List<Object>> seen = new HashSet<>();
        for (DescribeConfigsResource resource : request.resources()) {
            if (!seen.add(List.of(resource.resourceType(), resource.resourceName()))) {
                continue;
            }
            var answer = new DescribeConfigsResult()
                    .setResourceType(resource.resourceType())
                    .setResourceName(resource.resourceName())
                    .setErrorMessage(null);
            Result<List<DescribeConfigsResourceResult>> entries =
                    entries(resource.resourceType(), resource.resourceName());
            if (entries.isOk()) {
                answer.setConfigs(select(entries.value(), resource.configurationKeys(), request));
            } else {
                answer.setErrorCode(exchange.report(entries.failure()))
                        .setErrorMessage(entries.failure().message());
            }
            response.results().add(answer);
        }
        exchange.answer(response);
    }

    private Result<List<DescribeConfigsResourceResult>> entries(byte type, String name) {
        return switch (type) {
            case ConfigEntries.TOPIC -> topicEntries(name);
            case ConfigEntries.BROKER -> brokerEntries(name);
            case ConfigEntries.GROUP ->
                Described.ofBroker(service.metadata().image(), service.nodeId()).map(ConfigEntries::ofGroup);
            default ->
                ErrorCode.INVALID_REQUEST
                        .because("only topics, groups and brokers have settings")
                        .asResult();
        };
    }

    private Result<List<DescribeConfigsResourceResult>> topicEntries(String name) {
        MetadataImage image = service.metadata().image();
        Topic topic = image.topic(name);
        return topic == null
                ? TopicRequests.missing(name).asResult()
                : Result.ok(ConfigEntries.of(Described.ofTopic(topic, image.settings())));
    }

    private Result<List<DescribeConfigsResourceResult>> brokerEntries(String name) {
        MetadataImage image = service.metadata().image();
        return name.isEmpty()
                ? Result.ok(ConfigEntries.ofAllBrokers(image))
                : ConfigEntries.nodeId(name)
                        .flatMap(nodeId -> Described.ofBroker(image, nodeId))
                        .map(ConfigEntries::of);
    }

    private static List<DescribeConfigsResourceResult> select(
            List<DescribeConfigsResourceResult> entries,
            @Nullable List<String> names,
            DescribeConfigsRequestData request) {
        return entries.stream()
                .filter(entry -> names == null || names.isEmpty() || names.contains(entry.name()))
                .map(entry -> request.includeSynonyms() ? entry : entry.setSynonyms(List.of()))
                .map(entry -> request.includeDocumentation() ? entry : entry.setDocumentation(null))
                .toList();
    }
}
