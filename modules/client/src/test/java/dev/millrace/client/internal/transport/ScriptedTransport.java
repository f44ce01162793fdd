package dev.millrace.client.internal.transport;

import com.google.protobuf.MessageLite;
import dev.millrace.proto.Address;
import dev.millrace.proto.v1.Error;
import io.grpc.MethodDescriptor;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** A transport with no thread and no socket. Time moves, and nodes answer, only when a test says so. */
public final class ScriptedTransport implements Transport {
    private record Task(long dueMs, long order, Runnable action) {}

    /** A call, as its node sees it. */
    public final class Exchange<Q, A> implements Call<Q> {
        public final Address node;
        public final ArrayDeque<Q> requests = new ArrayDeque<>();
        private final MethodDescriptor<Q, A> method;
        private final Listener<A> listener;
        private boolean open = true;
        private boolean paused;
        private boolean halfClosed;

        private Exchange(Address node, MethodDescriptor<Q, A> method, Listener<A> listener) {
            this.node = node;
            this.method = method;
            this.listener = listener;
        }

        @Override
        public void send(Q request) {
            // Through bytes, as on a wire: the sender may change its batches afterwards.
            requests.add(
                    method.parseRequest(((MessageLite) request).toByteString().newInput()));
            execute(onRequest);
        }

        @Override
        public void halfClose() {
            halfClosed = true;
        }

        public boolean isHalfClosed() {
            return halfClosed;
        }

        @Override
        public void pause() {
            paused = true;
        }

        @Override
        public void resume() {
            paused = false;
        }

        @Override
        public void cancel() {
            open = false;
        }

        public boolean isOpen() {
            return open;
        }

        public boolean isPaused() {
            return paused;
        }

        public void answer(A answer) {
            execute(() -> {
                if (open) {
                    open = !method.getType().serverSendsOneMessage();
                    listener.onAnswer(answer);
                }
            });
        }

        public void end(Error error) {
            execute(() -> {
                if (open) {
                    open = false;
                    listener.onEnd(error);
                }
            });
        }

        public void breakOff() {
            end(Transport.noAnswer(node, "connection reset", true));
        }
    }

    public final List<Address> reconnected = new ArrayList<>();
    private final PriorityQueue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::dueMs).thenComparingLong(Task::order));
    private final List<Exchange<?, ?>> exchanges = new ArrayList<>();
    private final Runnable onRequest;
    private long nowMs;
    private long order;

    public ScriptedTransport(Runnable onRequest) {
        this.onRequest = onRequest;
    }

    /** Runs all that is due within this time. */
    public void advance(long millis) {
        long endMs = nowMs + millis;
        while (!tasks.isEmpty() && tasks.peek().dueMs() <= endMs) {
            Task task = tasks.remove();
            nowMs = task.dueMs();
            task.action().run();
        }
        nowMs = endMs;
    }

    @SuppressWarnings("unchecked") // The method fixes both types.
    public <Q, A> List<Exchange<Q, A>> openCalls(MethodDescriptor<Q, A> method) {
        exchanges.removeIf(exchange -> !exchange.open);
        return exchanges.stream()
                .filter(exchange -> exchange.method == method)
                .map(exchange -> (Exchange<Q, A>) exchange)
                .toList();
    }

    @Override
    public void execute(Runnable task) {
        schedule(0, task);
    }

    @Override
    public boolean isOwnThread() {
        return true;
    }

    @Override
    public long nowMs() {
        return nowMs;
    }

    @Override
    public Timer schedule(long delayMs, Runnable action) {
        var task = new Task(nowMs + delayMs, order++, action);
        tasks.add(task);
        return () -> tasks.remove(task);
    }

    @Override
    public <Q, A> Call<Q> open(Address node, MethodDescriptor<Q, A> method, long timeoutMs, Listener<A> listener) {
        var exchange = new Exchange<>(node, method, listener);
        exchanges.add(exchange);
        if (timeoutMs != NO_TIMEOUT) {
            schedule(timeoutMs, () -> exchange.end(Transport.noAnswer(node, "deadline exceeded", true)));
        }
        return exchange;
    }

    @Override
    public void reconnect(Address node) {
        reconnected.add(node);
    }
}
