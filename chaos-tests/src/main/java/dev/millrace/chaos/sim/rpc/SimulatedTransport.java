package dev.millrace.chaos.sim.rpc;

import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Network;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.sim.Machine;
import io.grpc.MethodDescriptor;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** What the SDK runs on, on a simulated machine. */
public final class SimulatedTransport implements Transport {
    private final Loop loop;
    private final Network network;
    private final Map<Address, Channel> channels = new HashMap<>();
    private Consumer<Object> eavesdropper = message -> {};

    public SimulatedTransport(Machine machine) {
        this.loop = machine.loop();
        this.network = machine.network();
    }

    /** From now on, calls show it each request as it is sent, and each answer before their listener gets it. */
    public void listenIn(Consumer<Object> eavesdropper) {
        this.eavesdropper = eavesdropper;
    }

    @Override
    public void execute(Runnable task) {
        loop.execute(task);
    }

    @Override
    public boolean isOwnThread() {
        return true;
    }

    @Override
    public long nowMs() {
        return loop.nowMs();
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        return loop.schedule(delayMs, task)::cancel;
    }

    @Override
    public <Q, A> Call<Q> open(Address node, MethodDescriptor<Q, A> method, long timeoutMs, Listener<A> listener) {
        Channel channel = channels.get(node);
        if (channel == null || channel.isClosed()) {
            channel = new Channel(loop, network, node);
            channels.put(node, channel);
        }
        return channel.open(method, timeoutMs, listener, eavesdropper);
    }

    @Override
    public void reconnect(Address node) {
        Channel channel = channels.remove(node);
        if (channel != null) {
            channel.closeWhenIdle();
        }
    }
}
