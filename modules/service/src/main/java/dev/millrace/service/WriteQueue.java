package dev.millrace.service;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Unanswered writes that must keep their order. They are pipelined along one route at a time. When one bounces, nothing
 * more is sent until all in flight are answered; it then goes again, unless a later one was, or may have been, written.
 *
 * @param <T> the outcome of a write that was, or may have been, made. A failure in its place means that it was not
 */
final class WriteQueue<T> {
    private static final Failure BEHIND_OTHERS =
            ErrorCode.LEADER_NOT_AVAILABLE.because("the partition's leader was changing for all of the time allowed");

    /** Sends a write once. It {@code follows} if earlier ones are unanswered. */
    interface Attempt<T> {
        void send(Route route, boolean follows, long timeoutMs, Consumer<Result<T>> onOutcome);
    }

    private record Write<T>(long number, Attempt<T> attempt, long deadlineMs, Consumer<Result<T>> callback)
            implements Comparable<Write<T>> {
        @Override
        public int compareTo(Write<T> other) {
            return Long.compare(number, other.number);
        }

        void refuse(Failure failure) {
            callback.accept(failure.asResult());
        }
    }

    private final Router router;
    private final Supplier<Result<Route>> routes;
    private final Consumer<WriteQueue<T>> onIdle;
    private final Queue<Write<T>> waiting = new PriorityQueue<>(1);
    private long lastNumber;

    /** The last write that was, or may have been, made. None before it may go again. */
    private long lastWritten;

    private int inFlight;
    private @Nullable Route routeInFlight;
    private Failure holdReason = BEHIND_OTHERS;
    private boolean held;
    private boolean bounced;
    private boolean sending;

    WriteQueue(Router router, Supplier<Result<Route>> routes, Consumer<WriteQueue<T>> onIdle) {
        this.router = router;
        this.routes = routes;
        this.onIdle = onIdle;
    }

    void add(Attempt<T> attempt, long timeoutMs, Consumer<Result<T>> callback) {
        waiting.add(new Write<>(++lastNumber, attempt, router.loop.nowMs() + timeoutMs, callback));
        sendWaiting();
    }

    private void sendWaiting() {
        if (sending) {
            return; // A callback ran inside the loop below, which goes on.
        }
        sending = true;
        while (!waiting.isEmpty() && !held) {
            Result<Route> route = routes.get();
            if (!route.isOk() && Route.isDeadEnd(route.failure())) {
                waiting.remove().refuse(route.failure());
            } else if (!route.isOk()) {
                hold(route.failure());
            } else if (inFlight > 0 && (bounced || !route.value().equals(routeInFlight))) {
                hold(holdReason);
            } else {
                send(waiting.remove(), route.value());
            }
        }
        sending = false;
        if (inFlight == 0 && waiting.isEmpty()) {
            onIdle.accept(this);
        }
    }

    private void send(Write<T> write, Route route) {
        boolean follows = inFlight++ > 0;
        routeInFlight = route;
        bounced = false;
        long timeoutMs = Math.max(0, write.deadlineMs - router.loop.nowMs());
        write.attempt.send(route, follows, timeoutMs, outcome -> ended(write, outcome));
    }

    private void ended(Write<T> write, Result<T> outcome) {
        inFlight--;
        if (outcome.isOk()) {
            lastWritten = Math.max(lastWritten, write.number);
            while (!waiting.isEmpty() && waiting.element().number < lastWritten) {
                waiting.remove().refuse(holdReason);
            }
        } else if (Route.isBounce(outcome.failure()) && write.number > lastWritten) {
            waiting.add(write);
            bounced = true;
            hold(outcome.failure());
            return;
        }
        write.callback.accept(outcome);
        sendWaiting();
    }

    private void hold(Failure reason) {
        holdReason = reason;
        if (!held) {
            held = true;
            router.retries.hold(this::retry);
        }
    }

    private void retry() {
        long nowMs = router.loop.nowMs();
        List<Write<T>> expired = waiting.stream()
                .filter(write -> write.deadlineMs <= nowMs)
                .sorted()
                .toList();
        waiting.removeIf(write -> write.deadlineMs <= nowMs);
        expired.forEach(write -> write.refuse(holdReason));
        held = false;
        sendWaiting();
    }
}
