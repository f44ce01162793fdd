package dev.millrace.client.internal.transport;

import com.google.common.base.Throwables;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Error;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.Status;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.concurrent.Executor;

/** One gRPC call. gRPC may call back from any thread, or from inside a call, so its events are queued on the loop. */
final class GrpcCall<Q, A> extends ClientCall.Listener<A> implements Transport.Call<Q> {
    private final Executor loop;
    private final Address node;
    private final MethodType type;
    private final ClientCall<Q, A> call;
    private final Transport.Listener<A> listener;
    private boolean ended;
    private boolean paused;
    private boolean asked;

    private GrpcCall(
            Executor loop, Address node, MethodType type, ClientCall<Q, A> call, Transport.Listener<A> listener) {
        this.loop = loop;
        this.node = node;
        this.type = type;
        this.call = call;
        this.listener = listener;
    }

    static <Q, A> GrpcCall<Q, A> start(
            Executor loop, Address node, MethodType type, ClientCall<Q, A> call, Transport.Listener<A> listener) {
        var started = new GrpcCall<>(loop, node, type, call, listener);
        call.start(started, new Metadata());
        started.askForAnswer();
        return started;
    }

    @Override
    public void send(Q request) {
        call.sendMessage(request);
        if (type.clientSendsOneMessage()) {
            call.halfClose();
        }
    }

    @Override
    public void halfClose() {
        call.halfClose();
    }

    @Override
    public void pause() {
        paused = true;
    }

    @Override
    public void resume() {
        paused = false;
        askForAnswer();
    }

    @Override
    public void cancel() {
        if (!ended) {
            ended = true;
            call.cancel("no longer wanted", null);
        }
    }

    private void askForAnswer() {
        if (!ended && !paused && !asked) {
            asked = true;
            call.request(1);
        }
    }

    @Override
    public void onMessage(A answer) {
        loop.execute(() -> {
            if (!ended) {
                ended = type.serverSendsOneMessage();
                asked = false;
                listener.onAnswer(answer);
                askForAnswer();
            }
        });
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        loop.execute(() -> {
            if (!ended) {
                ended = true;
                listener.onEnd(
                        ApiErrors.errorOf(status.asRuntimeException(trailers)).orElseGet(() -> transportError(status)));
            }
        });
    }

    private Error transportError(Status status) {
        Throwable cause = status.getCause() == null ? null : Throwables.getRootCause(status.getCause());
        String text = cause == null
                ? status.getCode() + " " + Objects.toString(status.getDescription(), "")
                : cause.toString();
        if (status.getCode() == Status.Code.UNIMPLEMENTED) {
            return ApiErrors.toError(
                    ErrorCode.INVALID_REQUEST.because(
                            node + " does not serve this call; is it a broker's gRPC port? " + text),
                    false);
        }
        return Transport.noAnswer(
                node, text, !(cause instanceof ConnectException || cause instanceof UnknownHostException));
    }
}
