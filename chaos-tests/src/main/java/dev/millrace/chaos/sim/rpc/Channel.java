package dev.millrace.chaos.sim.rpc;

import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import dev.millrace.runtime.Timer;
import io.grpc.MethodDescriptor;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A client's connection to a node, which its calls share. */
final class Channel implements Network.Receiver {
    private static final int CONNECT_TIMEOUT_MS = 20_000;
    private static final long KEEPALIVE_MS = 25_000;

    private final Loop loop;
    private final Address node;
    private final Map<Integer, ClientCall<?, ?>> calls = new LinkedHashMap<>();
    private final List<Frame> unsent = new ArrayList<>();
    private final Timer keepalive;
    private Network.@Nullable Connection connection;
    private int nextCallId;
    private boolean pinged;
    private boolean draining;
    private boolean closed;

    Channel(Loop loop, Network network, Address node) {
        this.loop = loop;
        this.node = node;
        this.keepalive = loop.repeat(KEEPALIVE_MS, this::ping);
        network.connect(
                node, CONNECT_TIMEOUT_MS, this::connected, failure -> fail("connecting failed: " + failure, false));
    }

    Address node() {
        return node;
    }

    boolean isClosed() {
        return closed;
    }

    <Q, A> Transport.Call<Q> open(
            MethodDescriptor<Q, A> method,
            long timeoutMs,
            Transport.Listener<A> listener,
            Consumer<Object> eavesdropper) {
        var call = new ClientCall<>(loop, this, nextCallId, method, listener, eavesdropper);
        calls.put(nextCallId++, call);
        call.start(timeoutMs);
        return call;
    }

    void send(Frame frame) {
        if (connection == null) {
            unsent.add(frame);
        } else {
            frame.sendOver(connection);
        }
    }

    void forget(int callId) {
        calls.remove(callId);
        unsent.removeIf(frame -> frame.callId() == callId);
        if (draining) {
            closeWhenIdle();
        }
    }

    void closeWhenIdle() {
        draining = true;
        if (calls.isEmpty()) {
            close();
        }
    }

    private Network.Receiver connected(Network.Connection opened) {
        connection = opened;
        opened.allowFrames(Frame.BYTES_MAX);
        unsent.forEach(this::send);
        unsent.clear();
        if (closed) {
            opened.close();
        }
        return this;
    }

    private void ping() {
        if (pinged) {
            fail("the keep-alive went unanswered", true);
        } else {
            pinged = true;
            send(Frame.of(Frame.Kind.PING, -1));
        }
    }

    @Override
    public void received(ByteBuf bytes) {
        pinged = false;
        Frame frame = Frame.parse(bytes);
        ClientCall<?, ?> call = calls.get(frame.callId());
        if (call != null) {
            call.received(frame);
        }
    }

    @Override
    public void closed() {
        fail("the connection closed", true);
    }

    private void fail(String cause, boolean mayHaveArrived) {
        close();
        List.copyOf(calls.values()).forEach(call -> call.fail(cause, mayHaveArrived));
    }

    private void close() {
        closed = true;
        keepalive.cancel();
        if (connection != null) {
            connection.close();
        }
    }
}
