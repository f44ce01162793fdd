package dev.millrace.client.internal.cluster;

import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.transport.Backoff;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Cluster;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.GetMetadataResponse;
import io.grpc.MethodDescriptor;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Unary calls that any node can answer, tried on one node after another until they succeed or time runs out. */
public final class Requests {
    /** A node that is silent for this long is taken for frozen. Each later try waits twice as long. */
    private static final long FIRST_PATIENCE_MS = 1_500;

    private static final long LEAST_PATIENCE_MS = 250;

    private final Transport transport;
    private final Nodes nodes;
    private final long timeoutMs;

    public Requests(Transport transport, Nodes nodes, long timeoutMs) {
        this.transport = transport;
        this.nodes = nodes;
        this.timeoutMs = timeoutMs;
    }

    public long timeoutMs() {
        return timeoutMs;
    }

    /** A call that does no harm if it is repeated. */
    public <Q, A> CompletableFuture<A> read(MethodDescriptor<Q, A> method, Q request) {
        return read(method, request, answer -> Optional.empty());
    }

    /** The same, where an answer may hold an error that counts as the call's. */
    <Q, A> CompletableFuture<A> read(MethodDescriptor<Q, A> method, Q request, Function<A, Optional<Error>> errorIn) {
        return new Exchange<>(method, request, true, errorIn).start();
    }

    /** A call that is repeated only if it certainly had no effect. A read goes first, to find a node that answers. */
    public <Q, A> CompletableFuture<A> change(MethodDescriptor<Q, A> method, Q request) {
        var exchange = new Exchange<>(method, request, false, answer -> Optional.empty());
        return cluster().thenCompose(cluster -> exchange.start());
    }

    public CompletableFuture<Cluster> cluster() {
        return read(ClusterServiceGrpc.getGetMetadataMethod(), GetMetadataRequest.getDefaultInstance())
                .thenApply(GetMetadataResponse::getCluster);
    }

    private final class Exchange<Q, A> implements Transport.Listener<A> {
        private final MethodDescriptor<Q, A> method;
        private final Q request;
        private final boolean repeatable;
        private final Function<A, Optional<Error>> errorIn;
        private final CompletableFuture<A> result = new CompletableFuture<>();
        private final long deadlineMs = transport.nowMs() + timeoutMs;
        private final Backoff backoff = new Backoff();
        private long patienceMs;
        private long silentAtMs;
        private Address node = nodes.preferred();

        Exchange(MethodDescriptor<Q, A> method, Q request, boolean repeatable, Function<A, Optional<Error>> errorIn) {
            this.method = method;
            this.request = request;
            this.repeatable = repeatable;
            this.errorIn = errorIn;
            this.patienceMs = repeatable ? FIRST_PATIENCE_MS : timeoutMs;
        }

        CompletableFuture<A> start() {
            attempt();
            return result;
        }

        private void attempt() {
            node = nodes.preferred();
            long waitMs = Math.max(LEAST_PATIENCE_MS, Math.min(patienceMs, deadlineMs - transport.nowMs()));
            silentAtMs = transport.nowMs() + waitMs;
            transport.open(node, method, waitMs, this).send(request);
        }

        /** It may be cut off from the others. If it said nothing at all, the connection may be dead. */
        private void distrustNode() {
            nodes.passOver(node);
            if (transport.nowMs() >= silentAtMs) {
                transport.reconnect(node);
            }
        }

        @Override
        public void onAnswer(A answer) {
            errorIn.apply(answer).ifPresentOrElse(this::onEnd, () -> result.complete(answer));
        }

        @Override
        public void onEnd(Error error) {
            Failure failure = ApiErrors.toFailure(error);
            boolean outcomeUnknown = !repeatable && error.getOutcomeUnknown();
            // Every live node knows of a topic by the time its creation is answered, so there is nothing to wait for.
            boolean isFinal = !error.getRetriable() || failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
            if (!isFinal) {
                distrustNode();
            }
            if (isFinal || outcomeUnknown) {
                result.completeExceptionally(MillraceException.of(failure, outcomeUnknown));
                return;
            }
            patienceMs = Math.min(2 * patienceMs, timeoutMs);
            long delayMs = backoff.nextMs();
            if (transport.nowMs() + delayMs < deadlineMs) {
                transport.schedule(delayMs, this::attempt);
            } else {
                result.completeExceptionally(MillraceException.of(
                        ErrorCode.TIMED_OUT.because("gave up after " + timeoutMs + " ms: " + failure.message()),
                        false));
            }
        }
    }
}
