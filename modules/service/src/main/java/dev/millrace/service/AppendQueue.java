package dev.millrace.service;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ForwardAppend;
import dev.millrace.proto.peer.ForwardRequest;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One partition's unanswered appends. They are pipelined along one route at a time. When one bounces, nothing more is
 * sent until all in flight are answered; it then goes again, unless a later one was, or may have been, written.
 */
final class AppendQueue {
    private static final Failure BEHIND_OTHERS =
            ErrorCode.LEADER_NOT_AVAILABLE.because("the partition's leader was changing for all of the time allowed");

    private record Append(long number, ByteBuffer batch, Acks acks, long deadlineMs, Consumer<AppendOutcome> callback)
            implements Comparable<Append> {
        @Override
        public int compareTo(Append other) {
            return Long.compare(number, other.number);
        }
    }

    private final Router router;
    private final PartitionId partition;
    private final Consumer<AppendQueue> onIdle;
    private final Queue<Append> waiting = new PriorityQueue<>(1);
    private long lastNumber;

    /** The last append that was, or may have been, written. None before it may go again. */
    private long lastWritten;

    private int inFlight;
    private @Nullable Route routeInFlight;
    private Failure holdReason = BEHIND_OTHERS;
    private boolean held;
    private boolean bounced;
    private boolean sending;

    AppendQueue(Router router, PartitionId partition, Consumer<AppendQueue> onIdle) {
        this.router = router;
        this.partition = partition;
        this.onIdle = onIdle;
    }

    void add(ByteBuffer batch, Acks acks, long timeoutMs, Consumer<AppendOutcome> callback) {
        waiting.add(new Append(++lastNumber, batch, acks, router.loop.nowMs() + timeoutMs, callback));
        sendWaiting();
    }

    private void sendWaiting() {
        if (sending) {
            return; // A callback ran inside the loop below, which goes on.
        }
        sending = true;
        while (!waiting.isEmpty() && !held) {
            Result<Route> route = router.route(partition, Logs.ANY_LEADER_EPOCH);
            if (!route.isOk() && Route.isDeadEnd(route.failure())) {
                refuse(waiting.remove(), route.failure());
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

    private void send(Append append, Route route) {
        boolean follows = inFlight++ > 0;
        routeInFlight = route;
        bounced = false;
        long timeoutMs = Math.max(0, append.deadlineMs - router.loop.nowMs());
        if (router.isLocal(route)) {
            router.local.append(
                    partition, append.batch.duplicate(), append.acks, timeoutMs, outcome -> ended(append, outcome));
            return;
        }
        ForwardAppend.Builder request = ForwardAppend.newBuilder()
                .setPartition(partition.toProto())
                .setLeaderEpoch(route.leaderEpoch())
                .setAcks(append.acks.name())
                .setTimeoutMs(timeoutMs)
                .setFollows(follows);
        // The link may hold these bytes past a time-out, when the caller's are gone; and a socket needs them off-heap.
        ByteBuf copy =
                ByteBufAllocator.DEFAULT.directBuffer(append.batch.remaining()).writeBytes(append.batch.duplicate());
        router.link(route)
                .call(
                        ForwardRequest.newBuilder().setAppend(request),
                        copy,
                        timeoutMs,
                        (reply, body) -> ended(append, Replies.outcome(reply)));
    }

    private void ended(Append append, AppendOutcome outcome) {
        inFlight--;
        if (!(outcome instanceof AppendOutcome.Refused refused)) {
            lastWritten = Math.max(lastWritten, append.number);
            while (!waiting.isEmpty() && waiting.element().number < lastWritten) {
                refuse(waiting.remove(), holdReason);
            }
        } else if (Route.isBounce(refused.failure()) && append.number > lastWritten) {
            waiting.add(append);
            bounced = true;
            hold(refused.failure());
            return;
        }
        append.callback.accept(outcome);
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
        List<Append> expired = waiting.stream()
                .filter(append -> append.deadlineMs <= nowMs)
                .sorted()
                .toList();
        waiting.removeIf(append -> append.deadlineMs <= nowMs);
        expired.forEach(append -> refuse(append, holdReason));
        held = false;
        sendWaiting();
    }

    private static void refuse(Append append, Failure failure) {
        append.callback.accept(new AppendOutcome.Refused(failure));
    }
}
