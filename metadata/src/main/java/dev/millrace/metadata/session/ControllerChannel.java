package dev.millrace.metadata.session;

import dev.millrace.proto.Address;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.raft.Quorum;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.runtime.Peers;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's link to the controller, wherever that is. A call is sent on every new link until it is answered. */
public final class ControllerChannel implements LinkListener<ControlReply> {
    private static final Logger log = LoggerFactory.getLogger(ControllerChannel.class);

    private record Call(ControlRequest request, Consumer<Result<ControlReply>> callback) {}

    private final Peers peers;
    private final Map<Integer, Address> voters;
    private final Map<Long, Call> calls = new LinkedHashMap<>();
    private final List<Runnable> linkWatchers = new ArrayList<>();
    private int controllerId = Quorum.NO_LEADER;
    private Peers.@Nullable Dial dial;
    private @Nullable Link link;
    private long lastSequence;

    public ControllerChannel(Peers peers, Map<Integer, Address> voters) {
        this.peers = peers;
        this.voters = voters;
    }

    /** With no leader known the link stays: this node may be the only one to have lost sight of it. */
    public void follow(int leaderId) {
        if (leaderId == Quorum.NO_LEADER || leaderId == controllerId) {
            return;
        }
        controllerId = leaderId;
        link = null;
        if (dial != null) {
            dial.cancel();
            dial = null;
        }
        Address address = voters.get(leaderId);
        if (address == null) {
            log.error("Cannot reach the controller, node {}: add it to controller.quorum.voters", leaderId);
            return;
        }
        dial = peers.dial(leaderId, address, Lane.CONTROL, ControlReply.parser(), this);
    }

    /** Sends this on every new link, so that each controller hears it. */
    public void announce(ControlRequest request) {
        onNewLink(() -> send(request));
    }

    /** Answers with the number by which the call can be cancelled. */
    long call(ControlRequest.Builder request, Consumer<Result<ControlReply>> callback) {
        long sequence = ++lastSequence;
        Call call = new Call(request.setSequence(sequence).build(), callback);
        calls.put(sequence, call);
        send(call.request());
        return sequence;
    }

    /** The call is sent no more, and its callback will not run. It may still take effect. */
    void cancel(long sequence) {
        calls.remove(sequence);
    }

    /** Sends once, or not at all if there is no link. */
    void send(ControlRequest request) {
        if (link != null) {
            link.send(request);
        }
    }

    /** The task runs whenever there is a new link, on which the controller may know nothing that was sent before. */
    void onNewLink(Runnable task) {
        linkWatchers.add(task);
    }

    @Override
    public void opened(Link opened) {
        link = opened;
        calls.values().forEach(call -> opened.send(call.request()));
        linkWatchers.forEach(Runnable::run);
    }

    @Override
    public void received(Link from, ControlReply reply, ByteBuf body) {
        Call call = calls.remove(reply.getSequence());
        if (call != null) {
            call.callback()
                    .accept(reply.hasFailure() ? Failure.of(reply.getFailure()).asResult() : Result.ok(reply));
        }
    }

    @Override
    public void closed(Link closed) {
        if (closed.equals(link)) {
            link = null;
        }
    }
}
