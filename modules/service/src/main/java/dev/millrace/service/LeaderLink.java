package dev.millrace.service;

import dev.millrace.metadata.Registration;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.peer.ForwardReply;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.runtime.Timer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The calls that this node has forwarded to one run of another broker. */
final class LeaderLink implements LinkListener<ForwardReply> {
    /** No new work is routed to a leader that has this much unanswered. */
    static final long UNANSWERED_BYTES_MAX = 64 << 20;

    /** How long after its time-out a call waits for the leader's own verdict, which says more than ours could. */
    static final long REPLY_GRACE_MS = 1000;

    private static final int CALL_OVERHEAD_BYTES = 256;

    private final Loop loop;
    private final Registration broker;
    private final Runnable onUsable;
    private final Peers.Dial dial;
    private final Map<Long, Call> calls = new LinkedHashMap<>();
    private @Nullable Link link;
    private long unansweredBytes;
    private long lastId;

    LeaderLink(Loop loop, Peers peers, Lane lane, Registration broker, Runnable onUsable) {
        this.loop = loop;
        this.broker = broker;
        this.onUsable = onUsable;
        this.dial = peers.dial(broker.nodeId(), broker.endpoints().peer(), lane, ForwardReply.parser(), this);
    }

    Registration broker() {
        return broker;
    }

    boolean isUsable() {
        return link != null && unansweredBytes < UNANSWERED_BYTES_MAX;
    }

    /** The present connection. What the leader keeps for this node lasts no longer than it does. */
    @Nullable
    Link connection() {
        return link;
    }

    long newId() {
        return ++lastId;
    }

    /**
     * Sends a request on the open connection, and takes over the body. The callback runs once, later: with the reply and
     * its body, or with an {@code unknown} reply if the link closes or the leader stays silent.
     */
    void call(
            ForwardRequest.Builder request, ByteBuf body, long timeoutMs, BiConsumer<ForwardReply, ByteBuf> callback) {
        if (link == null) {
            throw new IllegalStateException("no link to node " + broker.nodeId());
        }
        long id = newId();
        ForwardRequest header = request.setId(id).build();
        var call =
                new Call(CALL_OVERHEAD_BYTES + header.getSerializedSize() + body.readableBytes(), timeoutMs, callback);
        calls.put(id, call);
        unansweredBytes += call.bytes;
        link.send(header, body);
    }

    void call(ForwardRequest.Builder request, long timeoutMs, Consumer<ForwardReply> callback) {
        call(request, Unpooled.EMPTY_BUFFER, timeoutMs, (reply, body) -> callback.accept(reply));
    }

    /** Gives up on this run of the broker. */
    void abandon() {
        dial.cancel();
        loseCalls();
    }

    @Override
    public void opened(Link opened) {
        link = opened;
        onUsable.run();
    }

    @Override
    public void received(Link from, ForwardReply reply, ByteBuf body) {
        Call call = calls.remove(reply.getId());
        if (call != null) {
            boolean wasUsable = isUsable();
            unansweredBytes -= call.bytes;
            if (!wasUsable && isUsable()) {
                onUsable.run();
            }
            call.answer(reply, body);
        }
    }

    @Override
    public void closed(Link closed) {
        if (closed.equals(link)) {
            loseCalls();
        }
    }

    private void loseCalls() {
        List<Call> lost = List.copyOf(calls.values());
        link = null;
        calls.clear();
        unansweredBytes = 0;
        Failure failure = ErrorCode.LEADER_NOT_AVAILABLE.because(
                "the link to the leader, node " + broker.nodeId() + ", closed before it answered");
        lost.forEach(call -> call.giveUp(failure));
    }

    /** One that has timed out stays on the books until its reply, since its bytes may still be queued in the link. */
    private final class Call {
        final int bytes;
        private final Timer timer;
        private @Nullable BiConsumer<ForwardReply, ByteBuf> callback;

        Call(int bytes, long timeoutMs, BiConsumer<ForwardReply, ByteBuf> callback) {
            this.bytes = bytes;
            this.callback = callback;
            this.timer = loop.schedule(
                    timeoutMs + REPLY_GRACE_MS,
                    () -> giveUp(ErrorCode.TIMED_OUT.because(
                            "the leader, node " + broker.nodeId() + ", did not answer in " + timeoutMs + " ms")));
        }

        void giveUp(Failure failure) {
            answer(ForwardReply.newBuilder().setUnknown(failure.toProto()).build(), Unpooled.EMPTY_BUFFER);
        }

        void answer(ForwardReply reply, ByteBuf body) {
            BiConsumer<ForwardReply, ByteBuf> waiting = callback;
            if (waiting != null) {
                callback = null;
                timer.cancel();
                waiting.accept(reply, body);
            }
        }
    }
}
