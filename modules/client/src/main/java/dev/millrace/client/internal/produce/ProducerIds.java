package dev.millrace.client.internal.produce;

import dev.millrace.client.internal.cluster.Requests;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.v1.CreateProducerIdRequest;
import dev.millrace.proto.v1.CreateProducerIdResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import org.jspecify.annotations.Nullable;

/** Fetches the producer's id, and another should a partition ever use up the epochs of the first. */
final class ProducerIds {
    private static final long RETRY_MS = 500;

    private final Transport transport;
    private final Requests requests;
    private final Runnable onFetched;
    private @Nullable CreateProducerIdResponse current;
    private boolean fetching;
    private String trouble = "";

    ProducerIds(Transport transport, Requests requests, Runnable onFetched) {
        this.transport = transport;
        this.requests = requests;
        this.onFetched = onFetched;
    }

    /** Null while it is being fetched. */
    @Nullable
    CreateProducerIdResponse get() {
        if (current == null && !fetching) {
            fetching = true;
            var unused = requests.read(
                            LogServiceGrpc.getCreateProducerIdMethod(), CreateProducerIdRequest.getDefaultInstance())
                    .whenComplete(this::onAnswer);
        }
        return current;
    }

    void retire(long producerId) {
        if (current != null && current.getProducerId() == producerId) {
            current = null;
        }
    }

    /** Why there is no id. */
    String trouble() {
        return "the cluster has given no producer id" + trouble;
    }

    private void onAnswer(@Nullable CreateProducerIdResponse answer, @Nullable Throwable failure) {
        current = answer;
        trouble = failure == null ? "" : ": " + failure.getMessage();
        transport.schedule(failure == null ? 0 : RETRY_MS, () -> {
            fetching = false;
            onFetched.run();
        });
    }
}
