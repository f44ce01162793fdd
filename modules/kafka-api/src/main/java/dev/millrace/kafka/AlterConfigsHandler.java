package dev.millrace.kafka;

import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.proto.Result;
import dev.millrace.service.Service;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * Changes the settings of topics, of brokers and of the whole cluster. It serves IncrementalAlterConfigs, or the older
 * AlterConfigs, which also unsets what it does not name.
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
            Result<SettingChanges> wanted = entries.size() > 1
                    ? ConfigChanges.malformed("the request names this resource more than once")
                    : ConfigChanges.of(resource, api == Api.ALTER_CONFIGS);
            if (wanted.isOk()) {
                alter(resource, wanted.value(), request.validateOnly(), callback);
            } else {
                callback.accept(wanted);
            }
        }
        changes.start();
    }

    private void alter(
            AlterConfigsResource resource, SettingChanges changes, boolean validateOnly, Consumer<Result<?>> callback) {
        ClusterAdmin admin = service.admin();
        String name = resource.resourceName();
        if (resource.resourceType() == ConfigEntries.TOPIC) {
            admin.alterTopic(name, changes, validateOnly, TIMEOUT_MS, callback::accept);
        } else if (resource.resourceType() != ConfigEntries.BROKER) {
            callback.accept(ConfigChanges.malformed("only the settings of topics and brokers can change"));
        } else if (name.isEmpty()) {
            admin.alterCluster(changes, validateOnly, TIMEOUT_MS, callback::accept);
        } else {
            Result<Integer> nodeId = ConfigEntries.nodeId(name);
            if (nodeId.isOk()) {
                admin.alterBroker(nodeId.value(), changes, validateOnly, TIMEOUT_MS, callback::accept);
            } else {
                callback.accept(nodeId);
            }
        }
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
