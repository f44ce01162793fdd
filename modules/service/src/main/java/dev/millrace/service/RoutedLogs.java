package dev.millrace.service;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.broker.Subscription;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardLookup;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.storage.EpochEnd;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Serves any partition: one that is led here from the local logs, another by forwarding to its leader. A request that
 * is early, or meets a change of leader, is held and tried again within its time-out wherever that is safe.
 */
public final class RoutedLogs implements Logs {
    /** How long a look-up waits for a leader, and then for its answer. */
    static final long LOOKUP_TIMEOUT_MS = 10_000;

    private final Router router;
    private final Map<PartitionId, AppendQueue> appends = new HashMap<>();

    /** Also starts to serve what other nodes forward to this one. */
    public RoutedLogs(int nodeId, Loop loop, Peers peers, MetadataView metadata, Logs local) {
        router = new Router(nodeId, loop, peers, metadata, local);
        metadata.watch(router::metadataChanged);
        peers.accept(Lane.FORWARDING, ForwardRequest.parser(), new ForwardingListener(metadata, local));
    }

    @Override
    public void append(
            PartitionId partition, ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        appends.computeIfAbsent(partition, id -> new AppendQueue(router, id, idle -> appends.remove(id, idle)))
                .add(batch, acks, Math.min(timeoutMs, Integer.MAX_VALUE), callback);
    }

    @Override
    public void findOffset(
            PartitionId partition, int leaderEpoch, long timeMs, Consumer<Result<FoundOffset>> callback) {
        new Lookup(partition, leaderEpoch, callback) {
            @Override
            void ask(Route route) {
                if (router.isLocal(route)) {
                    router.local.findOffset(partition, route.leaderEpoch(), timeMs, this::answered);
                } else {
                    forward(route, ForwardRequest.newBuilder().setFindOffset(question(route, timeMs)));
                }
            }
        }.run();
    }

    @Override
    public void findEpochEnd(PartitionId partition, int leaderEpoch, int wanted, Consumer<Result<EpochEnd>> callback) {
        new Lookup(partition, leaderEpoch, result -> callback.accept(result.map(Replies::toEpochEnd))) {
            @Override
            void ask(Route route) {
                if (router.isLocal(route)) {
                    router.local.findEpochEnd(
                            partition, route.leaderEpoch(), wanted, end -> answered(end.map(Replies::fromEpochEnd)));
                } else {
                    forward(route, ForwardRequest.newBuilder().setFindEpochEnd(question(route, wanted)));
                }
            }
        }.run();
    }

    @Override
    public Subscription subscribe() {
        return new RoutedSubscription(router);
    }

    /** A question for a partition's leader, asked until there is an answer or the time is up. */
    private abstract class Lookup implements Runnable {
        private final PartitionId asked;
        private final int callerEpoch;
        private final Consumer<Result<FoundOffset>> onAnswer;
        private final long deadlineMs = router.loop.nowMs() + LOOKUP_TIMEOUT_MS;

        Lookup(PartitionId asked, int callerEpoch, Consumer<Result<FoundOffset>> onAnswer) {
            this.asked = asked;
            this.callerEpoch = callerEpoch;
            this.onAnswer = onAnswer;
        }

        abstract void ask(Route route);

        @Override
        public void run() {
            Result<Route> route = router.route(asked, callerEpoch);
            if (route.isOk()) {
                ask(route.value());
            } else if (Route.isDeadEnd(route.failure())) {
                onAnswer.accept(route.failure().asResult());
            } else {
                retry(route.failure());
            }
        }

        ForwardLookup.Builder question(Route route, long wanted) {
            return ForwardLookup.newBuilder()
                    .setPartition(asked.toProto())
                    .setLeaderEpoch(route.leaderEpoch())
                    .setWanted(wanted);
        }

        void forward(Route route, ForwardRequest.Builder request) {
            long timeoutMs = Math.max(0, deadlineMs - router.loop.nowMs());
            router.link(route).call(request, Unpooled.EMPTY_BUFFER, timeoutMs, (reply, body) -> {
                answered(Replies.found(reply));
            });
        }

        void answered(Result<FoundOffset> result) {
            if (!result.isOk() && Route.isBounce(result.failure())) {
                retry(result.failure());
            } else {
                onAnswer.accept(result);
            }
        }

        private void retry(Failure failure) {
            if (router.loop.nowMs() < deadlineMs) {
                router.retries.hold(this);
            } else {
                onAnswer.accept(failure.asResult());
            }
        }
    }
}
