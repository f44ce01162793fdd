package dev.millrace.grpc;

import com.google.protobuf.Message;
import dev.millrace.runtime.Loop;
import io.grpc.ServerCall;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The calls that are open. */
final class Calls {
    private final Loop loop;
    private final MeterRegistry meters;
    private final Supplier<OptionalLong> timeLeftMs;
    private final Set<Call<?>> open = new LinkedHashSet<>();

    Calls(Loop loop, MeterRegistry meters, Supplier<OptionalLong> timeLeftMs) {
        this.loop = loop;
        this.meters = meters;
        this.timeLeftMs = timeLeftMs;
    }

    MeterRegistry meters() {
        return meters;
    }

    <R extends Message> Call<R> start(
            ServerCall<ByteBuf, R> transport, MethodMeters method, Consumer<Call<R>> handler) {
        var call = new Call<>(loop, transport, method, timeLeftMs.get());
        open.add(call);
        call.onEnd(() -> open.remove(call));
        call.guarded(() -> handler.accept(call));
        return call;
    }

    void stop() {
        List.copyOf(open).forEach(Call::stop);
    }
}
