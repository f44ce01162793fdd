package dev.millrace.service;

import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** Takes the links of one lane on which other nodes forward to this one: one from each. */
final class ForwardingListener implements LinkListener<ForwardRequest> {
    /** Serves one link. */
    interface Session {
        void serve(ForwardRequest request, ByteBuf body);

        default void close() {}
    }

    private record Served(Link link, Session session) {
        void close() {
            link.close();
            session.close();
        }
    }

    private final Function<Link, Session> sessions;
    private final Map<Integer, Served> byPeer = new HashMap<>();

    ForwardingListener(Function<Link, Session> sessions) {
        this.sessions = sessions;
    }

    @Override
    public void opened(Link link) {
        Served former = byPeer.put(link.peerId(), new Served(link, sessions.apply(link)));
        if (former != null) {
            // A write that is still on its way along the old link must not land behind those on the new one.
            former.close();
        }
    }

    @Override
    public void received(Link link, ForwardRequest request, ByteBuf body) {
        Served served = byPeer.get(link.peerId());
        if (served != null && served.link.equals(link)) {
            served.session.serve(request, body);
        }
    }

    @Override
    public void closed(Link link) {
        Served served = byPeer.get(link.peerId());
        if (served != null && served.link.equals(link)) {
            byPeer.remove(link.peerId());
            served.close();
        }
    }
}
