package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * Changes the settings of topics, and their defaults for the whole cluster. It serves IncrementalAlterConfigs, or the
 * older AlterConfigs, which also unsets what it does not name.
 */
final class AlterConfigsHandler implements Handler<IncrementalAlterConfigsRequestData> {
    /** These requests carry no time-out. Clients wait for 30 seconds, and should hear the outcome before that. */
    private static final long TIMEOUT_MS = 25_000;

    private final Service service;
    private final Api api;

    AlterConfigsHandler(Service service, Api api) {
        this.service = service;
        this.api = api;
    }

    @Override
    public IncrementalAlterConfigsRequestData newRequest() {
        return new IncrementalAlterConfigsRequestData();
    }

    @Override
    public IncrementalAlterConfigsRequestData read(RequestReader reader, short version) {
        return new AlterConfigsReader(reader, api, version).read();
    }

    @Override
    public void handle(IncrementalAlterConfigsRequestData request, Exchange exchange) {
        var response = new IncrementalAlterConfigsResponseData();
        var changes = new Countdown(() -> exchange.answer(api == Api.ALTER_CONFIGS ? older(response) : response));
        for (List<AlterConfigsResource> entries : TopicRequests.byTopic(
                request.resources(), resource -> resource.resourceType() + " " + resource.resourceName())) {
            AlterConfigsResource resource = entries.get(0);
            var answer = new AlterConfigsResourceResponse()
                    .setResourceType(resource.resourceType())
                    .setResourceName(resource.resourceName())
                    .setErrorMessage(null);
            response.responses().add(answer);
            Consumer<Result<?>> callback = changes.expect(result -> {
                if (!result.isOk()) {
                    answer.setErrorCode(exchange.report(result.failure()))
                            .setErrorMessage(result.failure().message());
                }
            });
            Result<SettingChanges> wanted =
                    entries.size() > 1 ? refuse("the request names this resource more than once") : changes(resource);
            if (!wanted.isOk()) {
                callback.accept(wanted);
            } else if (resource.resourceType() == ConfigEntries.TOPIC) {
                service.admin()
                        .alterTopic(
                                resource.resourceName(),
                                wanted.value(),
                                request.validateOnly(),
                                TIMEOUT_MS,
                                callback::accept);
            } else {
                service.admin()
                        .alterTopicDefaults(wanted.value(), request.validateOnly(), TIMEOUT_MS, callback::accept);
            }
        }
        changes.start();
    }

    private Result<SettingChanges> changes(AlterConfigsResource resource) {
        MetadataImage image = service.metadata().image();
        String name = resource.resourceName();
        boolean unsetOthers = api == Api.ALTER_CONFIGS;
        if (resource.resourceType() == ConfigEntries.TOPIC) {
            Topic topic = image.topic(name);
            return topic == null
                    ? TopicRequests.missing(name).asResult()
                    : ConfigChanges.of(resource.configs(), topic.settings(), ConfigChanges::onTopic, unsetOthers);
        }
        if (resource.resourceType() != ConfigEntries.BROKER) {
            return refuse("only topics and brokers have settings");
        }
        return name.isEmpty()
                ? ConfigChanges.of(
                        resource.configs(), image.settingsOf(Map.of()), ConfigChanges::onAllBrokers, unsetOthers)
                : refuse("one broker's settings cannot change while it runs; change its file and restart it, or change "
                        + "a topic setting's default for all brokers (--entity-default)");
    }

    private static Result<SettingChanges> refuse(String message) {
        return ErrorCode.INVALID_REQUEST.because(message).asResult();
    }

    private static ApiMessage older(IncrementalAlterConfigsResponseData response) {
        return new AlterConfigsResponseData()
                .setResponses(response.responses().stream()
                        .map(answer -> new AlterConfigsResponseData.AlterConfigsResourceResponse()
                                .setResourceType(answer.resourceType())
                                .setResourceName(answer.resourceName())
                                .setErrorCode(answer.errorCode())
                                .setErrorMessage(answer.errorMessage()))
                        .toList());
    }
}
