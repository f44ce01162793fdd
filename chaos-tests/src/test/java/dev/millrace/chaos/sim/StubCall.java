package dev.millrace.chaos.sim;

import com.google.protobuf.MessageLite;
import dev.millrace.grpc.GrpcServices;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.v1.Error;
import dev.millrace.runtime.Loop;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.function.Consumer;

/** A call as generated stubs would make it, straight to a node's gRPC handlers. */
class StubCall<Q extends MessageLite, A> extends ServerCall<Object, A> {
    final List<A> responses = new ArrayList<>();
    Consumer<A> onResponse = response -> {};
    Status status;
    Error error;

    private final Loop loop;
    private final GrpcServices services;
    private final ServerMethodDefinition<Object, A> served;
    private final Queue<Q> unread = new ArrayDeque<>();
    private Listener<Object> listener;
    private int wanted;
    private boolean closing;

    @SuppressWarnings("unchecked") // The node binds the same method, with a marshaller of its own for requests.
    StubCall(SimulatedNode node, MethodDescriptor<Q, A> method) {
        loop = node.machine().loop();
        services = new GrpcServices(node.service(), OptionalLong::empty);
        served = (ServerMethodDefinition<Object, A>) services.definitions().stream()
                .map(service -> service.getMethod(method.getFullMethodName()))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
        loop.execute(() -> listener = served.getServerCallHandler().startCall(this, new Metadata()));
    }

    /** Makes a unary call, and waits until it has ended. */
    static <Q extends MessageLite, A> StubCall<Q, A> unary(
            SimulatedCluster cluster, SimulatedNode node, MethodDescriptor<Q, A> method, Q request) {
        var call = new StubCall<>(node, method);
        call.send(request);
        cluster.await("an answer to " + method.getBareMethodName(), () -> call.status != null);
        return call;
    }

    A answer() {
        return responses.isEmpty() ? fail() : responses.get(0);
    }

    void send(Q request) {
        unread.add(request);
        loop.execute(this::deliver);
    }

    void halfClose() {
        closing = true;
        loop.execute(this::deliver);
    }

    void cancel() {
        loop.execute(() -> listener.onCancel());
    }

    /** What a node does to its calls when it stops. */
    void stopServer() {
        loop.execute(services::stop);
    }

    private A fail() {
        throw new AssertionError("the call ended with " + status);
    }

    private void deliver() {
        while (wanted > 0 && !unread.isEmpty()) {
            wanted--;
            listener.onMessage(getMethodDescriptor()
                    .parseRequest(unread.remove().toByteString().newInput()));
        }
        if (closing && unread.isEmpty()) {
            closing = false;
            listener.onHalfClose();
        }
    }

    @Override
    public void request(int count) {
        wanted += count;
        loop.execute(this::deliver);
    }

    @Override
    public void sendHeaders(Metadata headers) {}

    @Override
    public void sendMessage(A response) {
        responses.add(response);
        onResponse.accept(response);
    }

    @Override
    public void close(Status closedWith, Metadata trailers) {
        status = closedWith;
        error = ApiErrors.errorOf(closedWith.asRuntimeException(trailers)).orElse(null);
    }

    @Override
    public boolean isCancelled() {
        return false;
    }

    @Override
    public MethodDescriptor<Object, A> getMethodDescriptor() {
        return served.getMethodDescriptor();
    }
}
