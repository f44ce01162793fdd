package dev.millrace.service;

import dev.millrace.broker.Logs;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.peer.ForwardRequest;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;

/** Takes the links on which other nodes forward to this one: one from each. */
final class ForwardingListener implements LinkListener<ForwardRequest> {
    private final MetadataView metadata;
    private final Logs local;
    private final Map<Integer, ForwardingSession> sessions = new HashMap<>();

    ForwardingListener(MetadataView metadata, Logs local) {
        this.metadata = metadata;
        this.local = local;
    }

    @Override
    public void opened(Link link) {
        ForwardingSession former = sessions.put(link.peerId(), new ForwardingSession(link, metadata, local));
        if (former != null) {
            // An append that is still on its way along the old link must not land behind those on the new one.
            former.close();
        }
    }

    @Override
    public void received(Link link, ForwardRequest request, ByteBuf body) {
        ForwardingSession session = sessions.get(link.peerId());
        if (session != null && session.isOn(link)) {
            session.serve(request, body);
        }
    }

    @Override
    public void closed(Link link) {
        ForwardingSession session = sessions.get(link.peerId());
        if (session != null && session.isOn(link)) {
            sessions.remove(link.peerId());
            session.close();
        }
    }
}
