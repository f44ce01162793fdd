package dev.millrace.console;

import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Whether the node's loop still runs tasks. It asks nothing of other nodes, so a lost quorum restarts nobody. */
final class HealthPage implements Page {
    private static final long PATIENCE_MS = 900; // inside the one second that Kubernetes gives a probe
    private static final Reply HEALTHY = Reply.line(HttpResponseStatus.OK, "ok");
    private static final Reply STUCK =
            Reply.line(HttpResponseStatus.SERVICE_UNAVAILABLE, "the node's loop does not respond");

    private final Executor loop;
    /** Shared by all who ask while it is out, so that tasks do not pile up behind a stuck loop. */
    private CompletableFuture<Void> echo = CompletableFuture.completedFuture(null);

    private CompletableFuture<Reply> reply = CompletableFuture.completedFuture(HEALTHY);

    HealthPage(Executor loop) {
        this.loop = loop;
    }

    @Override
    public CompletableFuture<Reply> get() {
        if (echo.isDone()) {
            echo = CompletableFuture.runAsync(() -> {}, loop);
            reply = echo.thenApply(unused -> HEALTHY).completeOnTimeout(STUCK, PATIENCE_MS, TimeUnit.MILLISECONDS);
        }
        return reply;
    }
}
