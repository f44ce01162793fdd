package dev.millrace.chaos.sim;

import dev.millrace.chaos.sim.rpc.SimulatedTransport;
import dev.millrace.client.MillraceException;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.Nodes;
import dev.millrace.client.internal.cluster.Requests;
import dev.millrace.proto.Address;
import dev.millrace.runtime.sim.Machine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** A machine that runs the SDK's core, which producers, consumers and an operator on it share. */
final class SdkClient {
    private static final long REQUEST_TIMEOUT_MS = 5_000;

    final Machine machine;
    final SimulatedTransport transport;
    final Requests requests;
    final ClusterView view;

    SdkClient(SimulatedCluster cluster, String name) {
        this(cluster, cluster.simulation().addMachine(name));
    }

    /** For the machine's present process. */
    SdkClient(SimulatedCluster cluster, Machine machine) {
        this.machine = machine;
        this.transport = new SimulatedTransport(machine);
        List<Address> seeds = new ArrayList<>();
        cluster.brokers().forEach(broker -> seeds.add(broker.grpcAddress()));
        Collections.rotate(seeds, random().nextInt(seeds.size()));
        var nodes = new Nodes(seeds);
        this.requests = new Requests(transport, nodes, REQUEST_TIMEOUT_MS);
        this.view = new ClusterView(transport, nodes, requests);
    }

    RandomGenerator random() {
        return machine.loop().random();
    }

    /** Runs one of the two as a task of its own, since a future would swallow a failed check. */
    @SuppressWarnings("FutureReturnValueIgnored")
    <T> void when(CompletableFuture<T> future, Consumer<T> onDone, Consumer<MillraceException> onFailed) {
        future.whenComplete((value, thrown) -> transport.execute(() -> {
            Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
            if (cause == null) {
                onDone.accept(value);
            } else if (cause instanceof MillraceException failure) {
                onFailed.accept(failure);
            } else {
                throw new AssertionError("the SDK failed unexpectedly", cause);
            }
        }));
    }

    /** Tries until it succeeds. */
    <T> void insist(Supplier<CompletableFuture<T>> call, Consumer<T> onDone) {
        when(call.get(), onDone, failure -> transport.schedule(100, () -> insist(call, onDone)));
    }
}
