package dev.millrace.chaos.sim.rpc;

import dev.millrace.client.internal.transport.Transport;
import dev.millrace.grpc.GrpcServices;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import dev.millrace.service.Service;
import io.grpc.ServerMethodDefinition;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;

/** Serves a node's gRPC handlers to {@link SimulatedTransport}s. */
public final class GrpcPort {
    private final Loop loop;
    private final GrpcServices services;
    private final Network.Port port;
    /** Of the call that is starting. */
    private OptionalLong timeLeftMs = OptionalLong.empty();

    public GrpcPort(Service service, Network network, Address address) {
        this.loop = service.loop();
        this.services = new GrpcServices(service, () -> timeLeftMs);
        try {
            this.port = network.listen(address, Client::new);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes no more connections, and ends the calls that would last. */
    public void stop() {
        port.close();
        services.stop();
    }

    private ServerMethodDefinition<?, ?> method(String name) {
        return services.definitions().stream()
                .map(service -> service.getMethod(name))
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow();
    }

    private final class Client implements Network.Receiver {
        private final Network.Connection connection;
        private final Map<Integer, ServedCall<?, ?>> calls = new LinkedHashMap<>();

        Client(Network.Connection connection) {
            this.connection = connection;
            connection.allowFrames(Frame.BYTES_MAX);
        }

        @Override
        public void received(ByteBuf bytes) {
            Frame frame = Frame.parse(bytes);
            ServedCall<?, ?> call = calls.get(frame.callId());
            if (frame.kind() == Frame.Kind.OPEN) {
                open(frame.callId(), frame.body().toStringUtf8(), frame.number());
            } else if (frame.kind() == Frame.Kind.PING) {
                frame.sendOver(connection);
            } else if (call != null) {
                call.received(frame);
            }
        }

        private void open(int id, String methodName, long timeoutMs) {
            var call = new ServedCall<>(loop, connection, id, method(methodName), () -> calls.remove(id));
            calls.put(id, call);
            timeLeftMs = timeoutMs == Transport.NO_TIMEOUT ? OptionalLong.empty() : OptionalLong.of(timeoutMs);
            timeLeftMs.ifPresent(ms -> loop.schedule(ms, () -> expire(id, call)));
            call.start();
        }

        private void expire(int id, ServedCall<?, ?> call) {
            if (calls.containsKey(id)) {
                call.cancel();
                Frame.of(Frame.Kind.END, id).sendOver(connection);
            }
        }

        @Override
        public void closed() {
            List.copyOf(calls.values()).forEach(ServedCall::cancel);
        }
    }
}
