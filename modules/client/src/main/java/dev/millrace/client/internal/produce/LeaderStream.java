package dev.millrace.client.internal.produce;

import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.AppendResult;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.ProduceStreamRequest;
import dev.millrace.proto.v1.ProduceStreamResponse;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The pipelined stream to one broker, which carries the batches of all the partitions that it leads. */
final class LeaderStream implements Transport.Listener<ProduceStreamResponse> {
    /** With this many requests unanswered, batches that are not full wait for an answer or for the linger to pass. */
    private static final int BUSY_REQUESTS = 2;

    private static final int REQUEST_BYTES = 1 << 20;
    /** What an append is reckoned to take besides its batch: the topic's name at its longest, and its id. */
    private static final int APPEND_OVERHEAD_BYTES = 300;

    private static final int NODE_TIMEOUT_MS = 10_000;
    /** Longer than the node's own time-out, so a node that is silent for this long is not merely slow. */
    private static final int SILENCE_MS = 15_000;

    /** One sending of one batch. */
    final class Attempt {
        private @Nullable Delivery delivery;

        private Attempt(Delivery delivery) {
            this.delivery = delivery;
            awaitedAttempts++;
        }

        /** If that leaves nothing awaited the stream is dropped, so that nothing stays queued for a frozen node. */
        void abandon() {
            take();
            if (awaitedAttempts == 0) {
                reconnectIfSilent();
                close();
            }
        }

        private @Nullable Delivery take() {
            Delivery taken = delivery;
            if (taken != null) {
                taken.attempt = null;
                delivery = null;
                awaitedAttempts--;
            }
            return taken;
        }
    }

    private static final class Request {
        final ProduceStreamRequest.Builder message = ProduceStreamRequest.newBuilder();
        final List<Attempt> attempts = new ArrayList<>();
        int bytes;
        int answers;
    }

    private final int nodeId;
    private final Transport transport;
    private final ClusterView cluster;
    private final ProducerSettings settings;
    private final Runnable pump;
    private final Set<PartitionSender> offered = new LinkedHashSet<>();
    private final Map<Long, Request> requests = new LinkedHashMap<>();

    private Transport.@Nullable Call<ProduceStreamRequest> call;
    private long nextRequestId;
    private int awaitedAttempts;
    private boolean hasFullBatch;
    private boolean callWasAnswered;
    private long lastSentMs;
    private long lastHeardMs;
    private volatile Transport.@Nullable Timer linger;

    /** {@code pump} has the dispatcher collect what is new, and call {@link #sendOffered} on every stream. */
    LeaderStream(int nodeId, Transport transport, ClusterView cluster, ProducerSettings settings, Runnable pump) {
        this.nodeId = nodeId;
        this.transport = transport;
        this.cluster = cluster;
        this.settings = settings;
        this.pump = pump;
    }

    /** Any thread. Whether a pump is due within the linger. */
    boolean isHolding() {
        return linger != null;
    }

    void offer(PartitionSender partition, boolean full) {
        offered.add(partition);
        hasFullBatch |= full;
    }

    void sendOffered() {
        if (offered.isEmpty()) {
            return;
        }
        long waitMs = lastSentMs + settings.lingerMs() - transport.nowMs();
        if (requests.size() >= BUSY_REQUESTS && !hasFullBatch && waitMs > 0) {
            hold(waitMs);
            return;
        }
        stopHolding();
        var request = new Request();
        for (PartitionSender partition : offered) {
            for (Delivery delivery; (delivery = partition.next(this)) != null; ) {
                request = add(request, delivery);
            }
        }
        send(request);
        offered.clear();
        hasFullBatch = false;
    }

    private void hold(long waitMs) {
        if (linger == null) {
            linger = transport.schedule(waitMs, () -> {
                linger = null;
                pump.run();
            });
        }
    }

    private void stopHolding() {
        Transport.Timer timer = linger;
        if (timer != null) {
            timer.cancel();
            linger = null;
        }
    }

    /** Returns the request that took the batch: a new one, if this one had no room and was sent. */
    private Request add(Request open, Delivery delivery) {
        ByteBuffer batch = delivery.batch.seal().bytes();
        int bytes = APPEND_OVERHEAD_BYTES + batch.remaining();
        Request request = open;
        if (open.bytes + bytes > REQUEST_BYTES) {
            send(open);
            request = new Request();
        }
        delivery.attempt = new Attempt(delivery);
        request.attempts.add(delivery.attempt);
        request.message.addAppends(delivery.sender.newAppend().setBatch(UnsafeByteOperations.unsafeWrap(batch)));
        request.bytes += bytes;
        return request;
    }

    private void send(Request request) {
        if (request.attempts.isEmpty()) {
            return;
        }
        if (call == null) {
            callWasAnswered = false;
            call = transport.open(
                    cluster.addressOf(nodeId), LogServiceGrpc.getProduceStreamMethod(), Transport.NO_TIMEOUT, this);
        }
        lastSentMs = transport.nowMs();
        if (requests.isEmpty()) {
            lastHeardMs = lastSentMs;
        }
        long id = nextRequestId++;
        requests.put(id, request);
        call.send(request.message
                .setRequestId(id)
                .setAcks(wireAcks())
                .setTimeoutMs(NODE_TIMEOUT_MS)
                .build());
        request.message.clear(); // Or one slow partition would keep every batch of the request in memory.
    }

    private dev.millrace.proto.v1.Acks wireAcks() {
        return switch (settings.acks()) {
            case ALL -> dev.millrace.proto.v1.Acks.ACKS_ALL;
            case LEADER -> dev.millrace.proto.v1.Acks.ACKS_LEADER;
            case NONE -> dev.millrace.proto.v1.Acks.ACKS_NONE;
        };
    }

    @Override
    public void onAnswer(ProduceStreamResponse answer) {
        callWasAnswered = true;
        lastHeardMs = transport.nowMs();
        for (AppendResult result : answer.getResultsList()) {
            Request request = requests.get(result.getRequestId());
            if (request == null) {
                continue; // An earlier result of this answer has led to the stream being dropped.
            }
            if (++request.answers == request.attempts.size()) {
                requests.remove(result.getRequestId());
            }
            Delivery delivery = request.attempts.get(result.getIndex()).take();
            if (delivery != null) {
                report(delivery, result);
            }
        }
        pump.run();
    }

    private static void report(Delivery delivery, AppendResult result) {
        if (result.hasDone()) {
            delivery.sender.onWritten(delivery, result.getDone());
        } else {
            Error error = result.hasRefused() ? result.getRefused() : result.getUnknown();
            delivery.sender.onFailed(delivery, ApiErrors.toFailure(error), !result.hasRefused());
        }
    }

    @Override
    public void onEnd(Error error) {
        // A node that ends the stream with an error of its own may have written some of what came before.
        Failure failure = ApiErrors.toFailure(error);
        boolean outcomeUnknown = error.getOutcomeUnknown() || failure.code() != ErrorCode.TIMED_OUT;
        List<Attempt> lost = requests.values().stream()
                .flatMap(request -> request.attempts.stream())
                .toList();
        close();
        for (Attempt attempt : lost) {
            Delivery delivery = attempt.take();
            if (delivery != null) {
                delivery.sender.onFailed(delivery, failure, outcomeUnknown);
            }
        }
    }

    void checkForSilence() {
        if (!requests.isEmpty() && transport.nowMs() - lastHeardMs >= SILENCE_MS) {
            Address node = cluster.addressOf(nodeId);
            transport.reconnect(node);
            onEnd(Transport.noAnswer(node, "silent for " + SILENCE_MS + " ms", true));
        }
    }

    /** Batches may expire before {@link #SILENCE_MS} has passed, and the next would meet the same dead connection. */
    private void reconnectIfSilent() {
        boolean longSilent = transport.nowMs() - lastHeardMs >= settings.deliveryTimeoutMs() / 2;
        if (call != null && (longSilent || !callWasAnswered)) {
            transport.reconnect(cluster.addressOf(nodeId));
        }
    }

    /** Drops the call. The next batch opens another. */
    void close() {
        if (call != null) {
            call.cancel();
            call = null;
        }
        requests.clear();
    }
}
