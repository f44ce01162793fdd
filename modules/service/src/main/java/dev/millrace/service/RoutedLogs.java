package dev.millrace.service;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardAppend;
import dev.millrace.proto.peer.ForwardDeletion;
import dev.millrace.proto.peer.ForwardLookup;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.storage.EpochEnd;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Serves any partition: one that is led here from the local logs, another by forwarding to its leader. A request that
 * is early, or meets a change of leader, is held and tried again within its time-out wherever that is safe.
 */
public final class RoutedLogs implements Logs, Lags {
    /** How long a look-up waits for a leader, and then for its answer. */
    static final long LOOKUP_TIMEOUT_MS = 10_000;

    private final Router router;
    private final Logs local;
    private final LocalLags lags;
    private final LogDirs logDirs;
    private final Map<PartitionId, WriteQueue<AppendOutcome>> appends = new HashMap<>();

    /** Also starts to serve what other nodes forward to this one. */
    public RoutedLogs(int nodeId, Loop loop, Peers peers, MetadataView metadata, Logs local, Supplier<LogDir> logDir) {
        this.router = new Router(nodeId, loop, peers, Lane.FORWARDING, metadata);
        this.local = local;
        this.lags = new LocalLags(loop, local);
        this.logDirs = new RoutedLogDirs(nodeId, router, logDir);
        peers.accept(
                Lane.FORWARDING,
                ForwardRequest.parser(),
                new ForwardingListener(link -> new ForwardingSession(link, metadata, local, lags, logDirs)));
    }

    /** They are asked for over the same links. */
    public LogDirs logDirs() {
        return logDirs;
    }

    @Override
    public boolean isCutOffFrom(PartitionId partition) {
        return router.isCutOffFrom(partition);
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        WriteQueue.Attempt<AppendOutcome> attempt = (route, follows, leftMs, onOutcome) -> {
            Consumer<AppendOutcome> onEnded = outcome -> onOutcome.accept(
                    outcome instanceof AppendOutcome.Refused refused
                            ? refused.failure().asResult()
                            : Result.ok(outcome));
            if (router.isLocal(route)) {
                local.append(partition, batch.duplicate(), acks, leftMs, onEnded);
                return;
            }
            ForwardAppend.Builder append = ForwardAppend.newBuilder()
                    .setPartition(partition.toProto())
                    .setLeaderEpoch(route.leaderEpoch())
                    .setAcks(acks.name())
                    .setTimeoutMs(leftMs)
                    .setFollows(follows);
            forward(route, append, batch, onEnded);
        };
        appends.computeIfAbsent(partition, this::newQueue)
                .add(
                        attempt,
                        Math.min(timeoutMs, Integer.MAX_VALUE),
                        ended -> callback.accept(
                                ended.isOk() ? ended.value() : new AppendOutcome.Refused(ended.failure())));
    }

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        findOffset(partition, leaderEpoch, timeMs, LOOKUP_TIMEOUT_MS, callback);
    }

    private void findOffset(
            PartitionId partition,
            int leaderEpoch,
            long timeMs,
            long timeoutMs,
            Consumer<Result<FoundOffset>> callback) {
        lookUp(partition, leaderEpoch, timeoutMs, callback, (route, leftMs, onAnswer) -> {
            if (router.isLocal(route)) {
                local.findOffset(partition, route.leaderEpoch(), timeMs, onAnswer);
            } else {
                var request = ForwardRequest.newBuilder().setFindOffset(question(partition, route, timeMs));
                router.link(route).call(request, leftMs, reply -> onAnswer.accept(Replies.found(reply)));
            }
        });
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        lookUp(partition, leaderEpoch, LOOKUP_TIMEOUT_MS, callback, (route, leftMs, onAnswer) -> {
            if (router.isLocal(route)) {
                local.findEpochEnd(partition, route.leaderEpoch(), wanted, onAnswer);
            } else {
                var request = ForwardRequest.newBuilder().setFindEpochEnd(question(partition, route, wanted));
                router.link(route)
                        .call(
                                request,
                                leftMs,
                                reply -> onAnswer.accept(Replies.found(reply).map(Replies::toEpochEnd)));
            }
        });
    }

    /** The end is looked up once, so that neither a retry nor a delayed request deletes what was written since. */
    @Override
    public void deleteBefore(
            PartitionId partition, int leaderEpoch, long offset, long timeoutMs, Consumer<Result<Long>> callback) {
        if (offset != LATEST) {
            lookUp(partition, leaderEpoch, timeoutMs, callback, deletion(partition, offset));
            return;
        }
        long deadlineMs = router.loop.nowMs() + timeoutMs;
        findOffset(partition, leaderEpoch, LATEST, timeoutMs, end -> {
            if (end.isOk()) {
                deleteBefore(partition, leaderEpoch, end.value().offset(), deadlineMs - router.loop.nowMs(), callback);
            } else {
                callback.accept(end.failure().asResult());
            }
        });
    }

    @Override
    public void findLag(PartitionId partition, long offset, long timeoutMs, Consumer<Result<Lag>> callback) {
        lookUp(partition, ANY_LEADER_EPOCH, timeoutMs, callback, (route, leftMs, onAnswer) -> {
            if (router.isLocal(route)) {
                lags.find(partition, route.leaderEpoch(), offset, onAnswer);
            } else {
                var request = ForwardRequest.newBuilder().setFindLag(question(partition, route, offset));
                router.link(route).call(request, leftMs, reply -> onAnswer.accept(Replies.lag(reply)));
            }
        });
    }

    @Override
    public Subscription subscribe() {
        return new RoutedSubscription(router, local);
    }

    private WriteQueue<AppendOutcome> newQueue(PartitionId partition) {
        return new WriteQueue<>(
                router, () -> router.route(partition, ANY_LEADER_EPOCH), idle -> appends.remove(partition, idle));
    }

    private void forward(
            Route route, ForwardAppend.Builder append, ByteBuffer batch, Consumer<AppendOutcome> callback) {
        // The link may hold these bytes past a time-out, when the caller's are gone; and a socket needs them off-heap.
        ByteBuf copy = ByteBufAllocator.DEFAULT.directBuffer(batch.remaining()).writeBytes(batch.duplicate());
        router.link(route)
                .call(
                        ForwardRequest.newBuilder().setAppend(append),
                        copy,
                        append.getTimeoutMs(),
                        (reply, body) -> callback.accept(Replies.outcome(reply)));
    }

    private Lookup.Attempt<Route, Long> deletion(PartitionId partition, long offset) {
        return (route, leftMs, onAnswer) -> {
            if (router.isLocal(route)) {
                local.deleteBefore(partition, route.leaderEpoch(), offset, leftMs, onAnswer);
                return;
            }
            ForwardDeletion.Builder deletion = ForwardDeletion.newBuilder()
                    .setPartition(partition.toProto())
                    .setLeaderEpoch(route.leaderEpoch())
                    .setOffset(offset)
                    .setTimeoutMs(leftMs);
            var request = ForwardRequest.newBuilder().setDeleteBefore(deletion);
            router.link(route).call(request, leftMs, reply -> onAnswer.accept(Replies.logStart(reply)));
        };
    }

    private <T> void lookUp(
            PartitionId partition,
            int leaderEpoch,
            long timeoutMs,
            Consumer<Result<T>> callback,
            Lookup.Attempt<Route, T> attempt) {
        new Lookup<>(router, () -> router.route(partition, leaderEpoch), attempt, timeoutMs, callback).run();
    }

    private static ForwardLookup.Builder question(PartitionId partition, Route route, long wanted) {
        return ForwardLookup.newBuilder()
                .setPartition(partition.toProto())
                .setLeaderEpoch(route.leaderEpoch())
                .setWanted(wanted);
    }
}
