package dev.millrace.kafka;

import dev.millrace.service.Service;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;

/** Tells a client what is served. */
final class ApiVersionsHandler implements Handler<ApiVersionsRequestData> {
    private final Service service;

    ApiVersionsHandler(Service service) {
        this.service = service;
    }

    /** For a client newer than this node: it reads the answer as version 0, and asks again in a version listed there. */
    static void refuseVersion(Exchange exchange) {
        exchange.answer(versions().setErrorCode(exchange.report(KafkaError.UNSUPPORTED_VERSION)));
    }

    @Override
    public ApiVersionsRequestData newRequest() {
        return new ApiVersionsRequestData();
    }

    @Override
    public void handle(ApiVersionsRequestData request, Exchange exchange) {
        exchange.answer(
                meansAnotherNode(request)
                        ? new ApiVersionsResponseData().setErrorCode(exchange.report(KafkaError.REBOOTSTRAP_REQUIRED))
                        : versions());
    }

    /** A client may say whom it expects, to find out that an address has passed to another node. */
    private boolean meansAnotherNode(ApiVersionsRequestData request) {
        return (request.clusterId() != null
                        && !request.clusterId().equals(service.metadata().clusterId()))
                || (request.nodeId() >= 0 && request.nodeId() != service.nodeId());
    }

    private static ApiVersionsResponseData versions() {
        var response = new ApiVersionsResponseData();
        for (Api api : Api.values()) {
            response.apiKeys()
                    .add(new ApiVersion()
                            .setApiKey(api.key)
                            .setMinVersion(api.advertisedMinVersion())
                            .setMaxVersion(api.maxVersion));
        }
        return response;
    }
}
