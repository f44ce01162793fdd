package dev.millrace.client.internal.group;

import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ClusterView;
import dev.millrace.client.internal.cluster.Obstacles;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.client.internal.transport.Backoff;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.Failure;
import dev.millrace.proto.GroupPlacement;
import dev.millrace.proto.v1.ConsumeRequest;
import dev.millrace.proto.v1.ConsumeResponse;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.GroupServiceGrpc;
import dev.millrace.proto.v1.Join;
import dev.millrace.proto.v1.Ping;
import org.jspecify.annotations.Nullable;

/** Keeps one {@code Consume} call open at the node that coordinates a group, wherever that moves, and pings it. */
final class CoordinatorStream implements Transport.Listener<ConsumeResponse> {
    interface Owner {
        /** The first request of a new call. Whatever was sent on the call before it will get no answer. */
        Join introduce();

        void onNews(ConsumeResponse news);

        /** The coordinator keeps the member at least until this time. */
        void onLease(long endMs);

        /** Another call is opened, unless the owner closes the stream. */
        void onEnd(Error error);
    }

    /** A coordinator that is missing or silent for this long makes the metadata suspect. */
    private static final long DOUBT_MS = 500;

    private static final long LEAST_PING_INTERVAL_MS = 50;
    private static final long MOST_PING_INTERVAL_MS = 3_000;
    private static final long MOST_FIRST_PATIENCE_MS = 10_000;
    private static final long MOST_PATIENCE_MS = 30_000;
    private static final int PINGS_IN_A_LEASE = 4;

    private final Transport transport;
    private final ClusterView cluster;
    private final String group;
    private final long firstPatienceMs;
    private final Owner owner;
    private final Backoff backoff = new Backoff();

    private Transport.@Nullable Call<ConsumeRequest> call;
    /** Opens a call while there is none; then sends the next ping, or looks for its answer. */
    private Transport.Timer timer = () -> {};

    private int nodeId = TopicView.NO_LEADER;
    private boolean answered;
    private boolean halfClosed;
    private boolean closed;
    /** It doubles while calls go unanswered, since a node that is only overloaded is not helped by more of them. */
    private long patienceMs;

    private long pingedAtMs;
    private long lastHeardMs;

    CoordinatorStream(Transport transport, ClusterView cluster, MemberSettings settings, Owner owner) {
        this.transport = transport;
        this.cluster = cluster;
        this.group = settings.group();
        this.firstPatienceMs = Math.min(settings.sessionTimeoutMs() / 2, MOST_FIRST_PATIENCE_MS);
        this.patienceMs = firstPatienceMs;
        this.owner = owner;
        this.lastHeardMs = transport.nowMs();
    }

    boolean isOpen() {
        return call != null;
    }

    /** Whether the coordinator has taken up the present call. */
    boolean isAnswered() {
        return answered;
    }

    long silentForMs() {
        return transport.nowMs() - lastHeardMs;
    }

    /** Dropped if no call is open, or it is half closed. */
    void send(ConsumeRequest.Builder request) {
        if (call != null && !halfClosed) {
            call.send(request.build());
        }
    }

    /** Leaves the group, if a call is open. */
    void halfClose() {
        if (call != null && !halfClosed) {
            halfClosed = true;
            call.halfClose();
        }
    }

    /** Of the present call, or the last. */
    boolean wasHalfClosed() {
        return halfClosed;
    }

    /** Opens a call, in place of any other. */
    void reopen() {
        reopenAfter(0);
    }

    void close() {
        closed = true;
        hangUp();
    }

    /** A node that has lost the lead would forward the call, but it may have lost it by going silent. */
    void onLeaderChanged(TopicView topic, int partition) {
        if (!topic.name().equals(GroupPlacement.TOPIC) || partition != indexIn(topic)) {
            return;
        }
        int leader = topic.leader(partition);
        if (leader != TopicView.NO_LEADER && (call == null || leader != nodeId)) {
            backoff.reset();
            reopen();
        }
    }

    private int indexIn(@Nullable TopicView offsets) {
        return offsets == null ? 0 : GroupPlacement.partitionOf(group, offsets.partitionCount());
    }

    private void open() {
        TopicView offsets = cluster.follow(GroupPlacement.TOPIC);
        int leader = offsets == null ? TopicView.NO_LEADER : offsets.leader(indexIn(offsets));
        if (leader == TopicView.NO_LEADER) {
            setTimer(DOUBT_MS, () -> {
                waitOut(TopicView.LEADERLESS);
                open();
            });
            return;
        }
        nodeId = leader;
        halfClosed = false;
        call = transport.open(
                cluster.addressOf(nodeId), GroupServiceGrpc.getConsumeMethod(), Transport.NO_TIMEOUT, this);
        send(ConsumeRequest.newBuilder().setJoin(owner.introduce()));
        ping();
    }

    private void ping() {
        pingedAtMs = transport.nowMs();
        send(ConsumeRequest.newBuilder().setPing(Ping.getDefaultInstance()));
        awaitLease();
    }

    private void awaitLease() {
        setTimer(DOUBT_MS, () -> {
            if (transport.nowMs() - pingedAtMs < patienceMs) {
                cluster.doubt();
                awaitLease();
            } else {
                patienceMs = Math.min(2 * patienceMs, MOST_PATIENCE_MS);
                Address node = cluster.addressOf(nodeId);
                transport.reconnect(node); // The connection may have died without a word, as in a power cut.
                waitOut(ApiErrors.toFailure(Transport.noAnswer(node, "it has gone silent", true)));
                reopenAfter(backoff.nextMs());
            }
        });
    }

    @Override
    public void onAnswer(ConsumeResponse news) {
        answered = true;
        lastHeardMs = transport.nowMs();
        if (news.hasLeaseMs()) {
            patienceMs = firstPatienceMs;
            backoff.reset();
            long intervalMs = Math.min(news.getLeaseMs() / PINGS_IN_A_LEASE, MOST_PING_INTERVAL_MS);
            setTimer(Math.max(intervalMs, LEAST_PING_INTERVAL_MS), this::ping);
            owner.onLease(pingedAtMs + news.getLeaseMs());
        }
        owner.onNews(news);
    }

    @Override
    public void onEnd(Error error) {
        hangUp();
        owner.onEnd(error);
        if (!closed) {
            waitOut(ApiErrors.toFailure(error));
            reopenAfter(backoff.nextMs());
        }
    }

    private void waitOut(Failure failure) {
        cluster.doubt();
        if (Obstacles.isSerious(failure) || silentForMs() > Obstacles.PATIENCE_MS) {
            var home = new TopicPartition(GroupPlacement.TOPIC, indexIn(cluster.follow(GroupPlacement.TOPIC)));
            cluster.obstacles().report("take part in group '" + group + "', which is kept in", home, failure);
        }
    }

    private void reopenAfter(long delayMs) {
        hangUp();
        if (!closed) {
            setTimer(delayMs, this::open);
        }
    }

    private void hangUp() {
        timer.cancel();
        answered = false;
        if (call != null) {
            call.cancel();
            call = null;
        }
    }

    private void setTimer(long delayMs, Runnable task) {
        timer.cancel();
        timer = transport.schedule(delayMs, task);
    }
}
