package dev.millrace.grpc;

import com.google.protobuf.Message;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Loop;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.netty.buffer.ByteBuf;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The server's side of one call, with responses of type {@code R}. Once it is over, whatever is asked of it is ignored. */
final class Call<R extends Message> extends ServerCall.Listener<ByteBuf> {
    static final long DEFAULT_TIMEOUT_MS = 30_000;

    /** Work goes on after its call is cancelled, so no call may ask for it to go on for long. */
    static final long TIMEOUT_MS_MAX = 300_000;

    static final Failure STOPPING = ErrorCode.LEADER_NOT_AVAILABLE.because("this node is stopping; call another");

    /** Work ends up to this long before the deadline, so that the client gets an error that says why. */
    private static final long DEADLINE_MARGIN_MS = 100;

    /** A stream is ready while less than this waits for the client. */
    private static final int UNSENT_BYTES_MAX = 1 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(Call.class);

    private final Loop loop;
    private final ServerCall<ByteBuf, R> transport;
    private final MethodMeters meters;
    private final long startNanos;
    private final OptionalLong givenMs;
    private final List<Runnable> onEnd = new ArrayList<>(2);
    private Consumer<ByteBuf> onRequest = bytes -> {};
    private Runnable onLastRequest = this::requireRequest;
    private Runnable onRoom = () -> {};
    private Runnable onStop = () -> {};
    private boolean hadRequest;
    private boolean mayHaveWritten;
    private boolean sentHeaders;
    private boolean wakeDue;
    private boolean over;

    Call(Loop loop, ServerCall<ByteBuf, R> transport, MethodMeters meters, OptionalLong givenMs) {
        this.loop = loop;
        this.transport = transport;
        this.meters = meters;
        this.givenMs = givenMs;
        this.startNanos = loop.nanos();
        transport.setOnReadyThreshold(UNSENT_BYTES_MAX);
        meters.started();
    }

    /** The bytes are valid until the handler returns; retain them to keep them. */
    void onRequest(Consumer<ByteBuf> handler) {
        onRequest = handler;
    }

    /** The client will send no more. */
    void onLastRequest(Runnable task) {
        onLastRequest = task;
    }

    /** {@link #hasRoom} may have become true. */
    void onRoom(Runnable task) {
        onRoom = task;
    }

    /** The server is closing: a call that would last should end. */
    void onStop(Runnable task) {
        onStop = task;
    }

    /** The call is over, for whatever reason. */
    void onEnd(Runnable task) {
        onEnd.add(task);
    }

    /** Runs the {@link #onRoom} task once, in a later turn: a stream with much to send must not keep the loop to itself. */
    void wakeSoon() {
        if (!wakeDue) {
            wakeDue = true;
            loop.execute(() -> {
                wakeDue = false;
                guarded(onRoom);
            });
        }
    }

    /** Lets one more request in, perhaps inside this call. */
    void readRequest() {
        if (!over) {
            transport.request(1);
        }
    }

    /** The client's IP address, or nothing if the transport has none. */
    String clientHost() {
        return transport.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR) instanceof InetSocketAddress address
                ? address.getHostString()
                : "";
    }

    boolean isOver() {
        return over;
    }

    /** Whether the client is keeping up with the responses. */
    boolean hasRoom() {
        return !over && transport.isReady();
    }

    /** How long there is to work on the call. */
    long timeoutMs() {
        return timeLeftMs(givenMs.isEmpty() ? DEFAULT_TIMEOUT_MS : TIMEOUT_MS_MAX);
    }

    /** The time wanted, or less if the deadline is nearer. */
    long timeLeftMs(long wantedMs) {
        if (givenMs.isEmpty()) {
            return wantedMs;
        }
        long leftMs = Math.max(0, givenMs.getAsLong() - elapsedMs());
        return Math.min(wantedMs, leftMs - Math.min(DEADLINE_MARGIN_MS, leftMs / 10));
    }

    private long elapsedMs() {
        return TimeUnit.NANOSECONDS.toMillis(loop.nanos() - startNanos);
    }

    /** From now on, a bad request does not mean that nothing was written. */
    void markWriting() {
        mayHaveWritten = true;
    }

    /** The response is copied out before this returns. */
    void send(R response) {
        if (over) {
            return;
        }
        if (!sentHeaders) {
            sentHeaders = true;
            transport.sendHeaders(new Metadata());
        }
        meters.sentBytes.increment(response.getSerializedSize());
        transport.sendMessage(response);
    }

    void finish() {
        close(Status.OK, new Metadata());
    }

    void finish(R response) {
        send(response);
        finish();
    }

    void finish(Result<R> result) {
        if (result.isOk()) {
            finish(result.value());
        } else {
            fail(result.failure(), false);
        }
    }

    void fail(Failure failure, boolean outcomeUnknown) {
        fail(ApiErrors.toError(failure, outcomeUnknown));
    }

    void fail(dev.millrace.proto.v1.Error error) {
        StatusRuntimeException status = ApiErrors.toStatus(error);
        close(status.getStatus(), Objects.requireNonNull(status.getTrailers()));
    }

    /** Finishes with the outcome of a change to the cluster. One that timed out may still be made. */
    <T> Consumer<Result<T>> finishChange(Function<T, R> response) {
        return result -> {
            if (result.isOk()) {
                finish(response.apply(result.value()));
            } else {
                fail(result.failure(), result.failure().code() == ErrorCode.TIMED_OUT);
            }
        };
    }

    void stop() {
        guarded(onStop);
    }

    /** Runs a step of the call, unless it is over. gRPC would swallow what the step throws. */
    void guarded(Runnable step) {
        if (over) {
            return;
        }
        try {
            step.run();
        } catch (BadRequest e) {
            fail(e.failure(), mayHaveWritten);
        } catch (RuntimeException e) {
            LOG.error(
                    "A call to {} failed unexpectedly",
                    transport.getMethodDescriptor().getFullMethodName(),
                    e);
            close(Status.INTERNAL.withDescription("the node met a bug; see its log"), new Metadata());
        } catch (Error e) {
            loop.fail(e);
        }
    }

    @Override
    public void onMessage(ByteBuf bytes) {
        hadRequest = true;
        meters.receivedBytes.increment(bytes.readableBytes());
        guarded(() -> onRequest.accept(bytes));
        bytes.release();
    }

    @Override
    public void onHalfClose() {
        guarded(onLastRequest);
    }

    @Override
    public void onReady() {
        guarded(onRoom);
    }

    @Override
    public void onCancel() {
        boolean expired = givenMs.isPresent() && elapsedMs() >= givenMs.getAsLong();
        guarded(() -> end(expired ? Status.Code.DEADLINE_EXCEEDED : Status.Code.CANCELLED));
    }

    @Override
    public void onComplete() {
        guarded(() -> end(Status.Code.UNKNOWN)); // Unless it is over, the transport closed it.
    }

    private void requireRequest() {
        BadRequest.unless(hadRequest, "the call ended without a request");
    }

    private void close(Status status, Metadata trailers) {
        if (!over) {
            end(status.getCode());
            transport.close(status, trailers);
        }
    }

    private void end(Status.Code status) {
        over = true;
        meters.ended(status, loop.nanos() - startNanos);
        onEnd.forEach(Runnable::run);
    }
}
