package dev.millrace.service;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardLogDir;
import dev.millrace.proto.peer.ForwardRequest;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Describes this broker's data folder itself, and asks other brokers for theirs. */
final class RoutedLogDirs implements LogDirs {
    private final int ownId;
    private final Router router;
    private final Supplier<LogDir> local;

    RoutedLogDirs(int ownId, Router router, Supplier<LogDir> local) {
        this.ownId = ownId;
        this.router = router;
        this.local = local;
    }

    @Override
    public LogDir local() {
        return local.get();
    }

    @Override
    public void describe(int nodeId, @Nullable Set<UUID> topics, long timeoutMs, Consumer<Result<LogDir>> callback) {
        ForwardLogDir question = LogDir.question(topics);
        if (nodeId == ownId) {
            callback.accept(Result.ok(local().answer(question)));
            return;
        }
        Result<LogDir> silent = ErrorCode.BROKER_NOT_AVAILABLE
                .because("broker " + nodeId + " does not answer node " + ownId)
                .asResult();
        // The broker has no time-out of its own to report, so the link's grace counts as part of the wait.
        Lookup.Attempt<LeaderLink, LogDir> attempt = (link, leftMs, onAnswer) -> link.call(
                ForwardRequest.newBuilder().setLogDir(question),
                leftMs - LeaderLink.REPLY_GRACE_MS,
                reply -> onAnswer.accept(reply.hasLogDir() ? Result.ok(LogDir.of(reply.getLogDir())) : silent));
        new Lookup<>(
                        router,
                        () -> router.linkTo(nodeId),
                        attempt,
                        timeoutMs,
                        found -> callback.accept(found.isOk() || Route.isDeadEnd(found.failure()) ? found : silent))
                .run();
    }
}
