package dev.millrace.chaos.sim.rpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import dev.millrace.chaos.sim.rpc.Frame.Kind;
import dev.millrace.proto.ApiErrors;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Queue;

/** The node's side of one call, as gRPC would present it to the handler. */
final class ServedCall<Q, A> extends ServerCall<Q, A> {
    private final Loop loop;
    private final Network.Connection connection;
    private final int id;
    private final ServerMethodDefinition<Q, A> method;
    private final Runnable onOver;
    private final Queue<Frame> requests = new ArrayDeque<>();
    private Listener<Q> listener = new Listener<>() {};
    private int wanted;
    private long unreadBytes;
    private boolean over;
    private boolean cancelled;

    ServedCall(Loop loop, Network.Connection connection, int id, ServerMethodDefinition<Q, A> method, Runnable onOver) {
        this.loop = loop;
        this.connection = connection;
        this.id = id;
        this.method = method;
        this.onOver = onOver;
    }

    void start() {
        listener = method.getServerCallHandler().startCall(this, new Metadata());
        listener.onReady();
    }

    void received(Frame frame) {
        switch (frame.kind()) {
            case REQUEST, LAST_REQUEST, HALF_CLOSE -> {
                requests.add(frame);
                deliver();
            }
            case READ -> {
                boolean wasReady = isReady();
                unreadBytes -= frame.number();
                if (!wasReady && isReady()) {
                    listener.onReady();
                }
            }
            default -> cancel();
        }
    }

    void cancel() {
        if (!over) {
            over = true;
            cancelled = true;
            onOver.run();
            listener.onCancel();
        }
    }

    private void deliver() {
        while (!over && !requests.isEmpty() && (wanted > 0 || requests.element().kind() == Kind.HALF_CLOSE)) {
            Frame request = requests.remove();
            if (request.kind() != Kind.HALF_CLOSE) {
                wanted--;
                listener.onMessage(
                        getMethodDescriptor().parseRequest(request.body().newInput()));
            }
            if (request.kind() != Kind.REQUEST) {
                listener.onHalfClose();
            }
        }
    }

    @Override
    public void request(int count) {
        wanted += count;
        if (!requests.isEmpty()) {
            loop.execute(this::deliver);
        }
    }

    @Override
    public void sendHeaders(Metadata headers) {}

    @Override
    public void sendMessage(A answer) {
        ByteString bytes = ((MessageLite) answer).toByteString();
        unreadBytes += bytes.size();
        new Frame(Kind.ANSWER, id, 0, bytes).sendOver(connection);
    }

    @Override
    public boolean isReady() {
        return !over && unreadBytes < Frame.WINDOW_BYTES;
    }

    @Override
    public void close(Status status, Metadata trailers) {
        var error = ApiErrors.errorOf(status.asRuntimeException(trailers));
        if (error.isEmpty() && status.getCode() == Status.Code.INTERNAL) {
            throw new AssertionError(
                    "a call to " + getMethodDescriptor().getFullMethodName() + " ended with " + status);
        }
        over = true;
        onOver.run();
        ByteString body = error.map(MessageLite::toByteString).orElse(ByteString.EMPTY);
        new Frame(Kind.END, id, status.getCode().value(), body).sendOver(connection);
    }

    @Override
    public boolean isCancelled() {
        return cancelled;
    }

    @Override
    public MethodDescriptor<Q, A> getMethodDescriptor() {
        return method.getMethodDescriptor();
    }
}
