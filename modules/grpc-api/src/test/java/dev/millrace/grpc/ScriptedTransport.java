package dev.millrace.grpc;

import com.google.protobuf.Message;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.v1.Error;
import dev.millrace.runtime.Loop;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** A call's transport, which keeps what it is sent and is ready when the test says so. */
final class ScriptedTransport<R extends Message> extends ServerCall<ByteBuf, R> {
    final List<R> sent = new ArrayList<>();
    boolean ready = true;
    int requested;
    Status status;
    Error error;

    Call<R> start(Loop loop, Consumer<Call<R>> handler) {
        var meters = new SimpleMeterRegistry();
        return new Calls(loop, meters, OptionalLong::empty).start(this, new MethodMeters(meters, "Test"), handler);
    }

    @Override
    public void request(int messages) {
        requested += messages;
    }

    @Override
    public void sendHeaders(Metadata headers) {}

    @Override
    public void sendMessage(R message) {
        sent.add(message);
    }

    @Override
    public boolean isReady() {
        return ready;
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
    public MethodDescriptor<ByteBuf, R> getMethodDescriptor() {
        throw new UnsupportedOperationException();
    }
}
