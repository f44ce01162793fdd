package dev.millrace.raft;

import dev.millrace.proto.Address;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.runtime.Timer;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one link between this node and each voter, and, on a voter, each observer. Observers dial; of two voters, the
 * one with the higher id does.
 */
final class RaftLinks implements LinkListener<RaftMessage> {
    /** A link that carries nothing for this many election time-outs is closed, to be dialled afresh. */
    private static final int SILENT_PERIODS_MAX = 4;
    /** A dying process may close its links a moment before its port. */
    private static final List<Long> PROBE_DELAYS_MS = List.of(0L, 10L, 40L, 150L);

    private static final class Open {
        final Link link;
        int silentPeriods;

        Open(Link link) {
            this.link = link;
        }
    }

    private final Loop loop;
    private final Peers peers;
    private final RaftSettings settings;
    private final Consumer<Consumer<RaftCore>> events;
    private final Map<Integer, Open> open = new TreeMap<>();
    private final List<Peers.Dial> dials = new ArrayList<>();
    private @Nullable Timer sweep;

    RaftLinks(Loop loop, Peers peers, RaftSettings settings, Consumer<Consumer<RaftCore>> events) {
        this.loop = loop;
        this.peers = peers;
        this.settings = settings;
        this.events = events;
    }

    void start() {
        sweep = loop.repeat(settings.electionTimeoutMs(), this::closeSilentLinks);
        peers.accept(Lane.RAFT, RaftMessage.parser(), this);
        new TreeMap<>(settings.voters()).forEach((id, address) -> {
            if (dials(id)) {
                dials.add(peers.dial(id, address, Lane.RAFT, RaftMessage.parser(), this));
            }
        });
    }

    void send(List<Envelope> envelopes) {
        for (Envelope envelope : envelopes) {
            Open to = open.get(envelope.to());
            if (to != null) {
                to.link.send(envelope.message());
            }
        }
    }

    void close() {
        if (sweep != null) {
            sweep.cancel();
        }
        dials.forEach(Peers.Dial::cancel);
        List.copyOf(open.values()).forEach(each -> each.link.close());
        open.clear();
    }

    @Override
    public void opened(Link link) {
        Open replaced = open.put(link.peerId(), new Open(link));
        if (replaced != null) {
            replaced.link.close();
            events.accept(core -> core.linkClosed(link.peerId()));
        }
        events.accept(core -> core.linkOpened(link.peerId()));
    }

    @Override
    public void received(Link link, RaftMessage message, ByteBuf body) {
        Open from = current(link);
        if (from == null || message.getSender().getNodeId() != link.peerId()) {
            link.close();
            return;
        }
        from.silentPeriods = 0;
        events.accept(core -> core.receive(message));
    }

    @Override
    public void closed(Link link) {
        int peerId = link.peerId();
        if (current(link) == null) {
            return;
        }
        open.remove(peerId);
        events.accept(core -> core.linkClosed(peerId));
        Address address = settings.voters().get(peerId);
        if (address != null && !dials(peerId)) {
            PROBE_DELAYS_MS.forEach(delayMs -> loop.schedule(delayMs, () -> probe(peerId, address)));
        }
    }

    @Override
    public void refused(int peerId) {
        if (!open.containsKey(peerId)) {
            events.accept(core -> core.peerDied(peerId));
        }
    }

    private boolean dials(int voterId) {
        return voterId < settings.nodeId() || !settings.voters().containsKey(settings.nodeId());
    }

    private @Nullable Open current(Link link) {
        Open current = open.get(link.peerId());
        return current != null && current.link.equals(link) ? current : null;
    }

    private void probe(int peerId, Address address) {
        if (!open.containsKey(peerId)) {
            peers.probe(address, () -> refused(peerId));
        }
    }

    /** Counts periods, not time, so that a pause of this node closes nothing. */
    private void closeSilentLinks() {
        for (Open each : List.copyOf(open.values())) {
            if (++each.silentPeriods > SILENT_PERIODS_MAX) {
                each.link.close();
            }
        }
    }
}
