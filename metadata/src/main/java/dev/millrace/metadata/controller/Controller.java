package dev.millrace.metadata.controller;

import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.state.CommittedMetadata;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.raft.Quorum;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The answering side of the CONTROL lane. While this node leads, requests go to the active controller. Others learn of
 * an election a moment before the winner may act on it, so at other times requests are held. Whenever a request will
 * not be answered its link is closed, which makes the caller send it again.
 */
public final class Controller implements LinkListener<ControlRequest> {
    private static final long HOLD_MS = 1000;
    private static final int HELD_PER_LINK_MAX = 8192;

    /**
     * What a controller works with.
     *
     * @param expectedBrokers nodes that count as brokers even before they register
     */
    public record Parts(
            int nodeId,
            Loop loop,
            Peers peers,
            Quorum quorum,
            ControllerSettings settings,
            Set<Integer> expectedBrokers) {}

    private final Parts parts;
    private final CommittedMetadata metadata;
    private final ControllerMeters meters;
    private final Isolation isolation;

    /** The open links, each with the requests that it is holding. */
    private final Map<Link, List<ControlRequest>> links = new LinkedHashMap<>();

    private @Nullable ActiveController active;

    public Controller(Parts parts, CommittedMetadata metadata, MeterRegistry registry) {
        this.parts = parts;
        this.metadata = metadata;
        meters = new ControllerMeters(registry, metadata::state);
        isolation = new Isolation(parts, metadata);
        metadata.watch(change -> {
            if (active != null) {
                active.committed(metadata.state(), change);
            }
        });
    }

    public void start() {
        parts.peers().accept(Lane.CONTROL, ControlRequest.parser(), this);
    }

    public void lead(long term, int formerLeaderId, long silentMs) {
        ActiveController controller = new ActiveController(parts, metadata.state(), meters);
        active = controller;
        meters.setActive(true);
        controller.takeOver(term, formerLeaderId, silentMs);
        isolation.watch(controller.tenure());
        links.forEach((link, held) -> {
            held.forEach(request -> controller.handle(link, request));
            held.clear();
        });
    }

    public void resign() {
        if (active != null) {
            active.resign();
            active = null;
        }
        meters.setActive(false);
        List.copyOf(links.keySet()).forEach(this::drop);
    }

    @Override
    public void opened(Link link) {
        links.put(link, new ArrayList<>());
    }

    @Override
    public void received(Link link, ControlRequest request, ByteBuf body) {
        if (request.hasHeartbeat() || request.hasRegisterBroker()) {
            isolation.heardBroker();
        }
        if (active != null) {
            active.handle(link, request);
            return;
        }
        List<ControlRequest> held = links.get(link);
        if (held == null || held.size() == HELD_PER_LINK_MAX) {
            drop(link);
            return;
        }
        held.add(request);
        if (held.size() == 1) {
            parts.loop().schedule(HOLD_MS, () -> {
                if (!held.isEmpty()) {
                    drop(link);
                }
            });
        }
    }

    @Override
    public void closed(Link link) {
        links.remove(link);
        if (active != null) {
            active.linkClosed(link.peerId());
        }
    }

    private void drop(Link link) {
        if (links.remove(link) != null) {
            link.close();
        }
    }
}
