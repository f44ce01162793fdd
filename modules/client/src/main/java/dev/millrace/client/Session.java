package dev.millrace.client;

import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.Nodes;
import dev.millrace.client.internal.cluster.Offsets;
import dev.millrace.client.internal.cluster.Requests;
import dev.millrace.client.internal.meters.Meters;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** What one client's producers, consumers and admin share, and the way from callers' threads to the I/O thread. */
final class Session {
    final Transport transport;
    final Nodes nodes;
    final Requests requests;
    final Offsets offsets;
    final ClusterView cluster;
    /** Those that are open. */
    final Set<PartitionReader> readers = ConcurrentHashMap.newKeySet();

    private final Set<CompletableFuture<?>> awaited = ConcurrentHashMap.newKeySet();
    private final Set<Runnable> closers = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    Session(Transport transport, List<Address> seeds, long requestTimeoutMs, Meters meters) {
        this.transport = transport;
        this.nodes = new Nodes(seeds);
        this.requests = new Requests(transport, nodes, requestTimeoutMs);
        this.offsets = new Offsets(requests);
        this.cluster = new ClusterView(transport, nodes, requests, meters);
    }

    /** Runs the task on the I/O thread, and waits for it. */
    <T> T get(Supplier<T> task) {
        return call(() -> CompletableFuture.completedFuture(task.get()));
    }

    /** Starts the operation on the I/O thread, and waits for its result. The operation bounds its own time. */
    <T> T call(Supplier<CompletableFuture<T>> operation) {
        requireMayBlock();
        return await(start(operation));
    }

    <T> CompletableFuture<T> start(Supplier<CompletableFuture<T>> operation) {
        return transport.start(operation);
    }

    /** Starts the operation on the I/O thread. The answer fails if the client closes first. */
    @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
    <T> Answer<T> ask(Supplier<CompletableFuture<T>> operation) {
        var answer = new Answer<T>(this);
        awaited.add(answer);
        if (closed) {
            awaited.remove(answer);
            requireOpen();
        }
        var unused = start(operation).whenComplete((result, failure) -> {
            awaited.remove(answer);
            if (failure == null) {
                answer.complete(result);
            } else {
                answer.completeExceptionally(failure instanceof CompletionException ? failure.getCause() : failure);
            }
        });
        return answer;
    }

    /** The same, but closing the client waits for it, so that a change that nobody awaits is not dropped. */
    <T> Answer<T> change(Supplier<CompletableFuture<T>> operation) {
        Answer<T> answer = ask(operation);
        Runnable closer = () -> {
            try {
                var unused = resultOf(answer.handle((result, failure) -> true));
            } catch (CancellationException interrupted) {
                // An interrupt cuts closing short, as it does for producers.
            }
        };
        closeWithClient(closer);
        var unused = answer.whenComplete((result, failure) -> forget(closer));
        return answer;
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
    <T> T await(CompletableFuture<T> result) {
        awaited.add(result);
        try {
            requireOpen();
            return resultOf(result);
        } finally {
            awaited.remove(result);
        }
    }

    static <T> T resultOf(CompletableFuture<T> result) {
        try {
            return result.get();
        } catch (InterruptedException e) {
            throw interrupted();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof MillraceException failure) {
                failure.fillInStackTrace(); // The caller's stack says more than the I/O thread's.
                throw failure;
            }
            throw new IllegalStateException(e.getCause());
        }
    }

    static CancellationException interrupted() {
        Thread.currentThread().interrupt();
        return new CancellationException("interrupted while waiting for the cluster");
    }

    void requireMayBlock() {
        if (transport.isOwnThread()) {
            throw new IllegalStateException(
                    "this call waits, so a callback on the client's I/O thread may not make it; use an ...Async stage");
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the client is closed");
        }
    }

    /** Has {@code closer} run when the client closes, unless it is {@linkplain #forget forgotten} first. */
    void closeWithClient(Runnable closer) {
        closers.add(closer);
    }

    void forget(Runnable closer) {
        closers.remove(closer);
    }

    /** Readers go first, since their handlers and callbacks may still send. */
    void close() {
        PartitionReader.closeTogether(List.copyOf(readers));
        closers.forEach(Runnable::run);
        closed = true;
        awaited.forEach(result -> result.completeExceptionally(new IllegalStateException("the client was closed")));
    }
}
