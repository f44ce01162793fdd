package dev.millrace.service;

import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A request that does no harm if it is repeated, made until there is an answer or the time is up.
 *
 * @param <R> where it goes
 * @param <T> the answer
 */
final class Lookup<R, T> implements Runnable {
    /** Asks once. */
    interface Attempt<R, T> {
        void ask(R route, long timeoutMs, Consumer<Result<T>> onAnswer);
    }

    private final Router router;
    private final Supplier<Result<R>> routes;
    private final Attempt<R, T> attempt;
    private final long deadlineMs;
    private final Consumer<Result<T>> callback;

    Lookup(
            Router router,
            Supplier<Result<R>> routes,
            Attempt<R, T> attempt,
            long timeoutMs,
            Consumer<Result<T>> callback) {
        this.router = router;
        this.routes = routes;
        this.attempt = attempt;
        this.deadlineMs = router.loop.nowMs() + timeoutMs;
        this.callback = callback;
    }

    @Override
    public void run() {
        Result<R> route = routes.get();
        if (route.isOk()) {
            attempt.ask(route.value(), Math.max(0, deadlineMs - router.loop.nowMs()), this::answered);
        } else if (Route.isDeadEnd(route.failure())) {
            callback.accept(route.failure().asResult());
        } else {
            retry(route.failure());
        }
    }

    private void answered(Result<T> result) {
        if (!result.isOk() && Route.isBounce(result.failure())) {
            retry(result.failure());
        } else {
            callback.accept(result);
        }
    }

    private void retry(Failure failure) {
        if (router.loop.nowMs() < deadlineMs) {
            router.retries.hold(this);
        } else {
            callback.accept(failure.asResult());
        }
    }
}
