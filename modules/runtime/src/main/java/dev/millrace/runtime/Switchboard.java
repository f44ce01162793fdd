package dev.millrace.runtime;

import dev.millrace.proto.peer.Handshake;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a node's links share: who the node is, which lanes it serves, and the tick that watches over them. */
final class Switchboard {
    static final int PROTOCOL_VERSION = 1;
    static final long TICK_MS = 500;

    private static final Logger log = LoggerFactory.getLogger(PeerLinks.class);
    private static final long COMPLAINT_PERIOD_MS = 30_000;
    private static final int COMPLAINTS_PER_PERIOD_MAX = 16;

    private final Loop loop;
    private final int nodeId;
    private final Map<String, LaneUser<?>> usersByLane = new HashMap<>();
    private final Set<PeerLink> links = new LinkedHashSet<>();
    private final Map<String, Long> complaintTimesMs = new HashMap<>();
    private final Timer ticker;
    private String clusterId = "";
    private boolean closed;

    Switchboard(Loop loop, int nodeId) {
        this.loop = loop;
        this.nodeId = nodeId;
        this.ticker = loop.repeat(TICK_MS, () -> List.copyOf(links).forEach(PeerLink::tick));
    }

    long nowMs() {
        return loop.nowMs();
    }

    void accept(LaneUser<?> user) {
        usersByLane.put(user.lane().name(), user);
    }

    @Nullable
    LaneUser<?> userOf(String lane) {
        return usersByLane.get(lane);
    }

    void add(PeerLink link) {
        links.add(link);
    }

    void remove(PeerLink link) {
        links.remove(link);
    }

    void setClusterId(String clusterId) {
        this.clusterId = clusterId;
        List.copyOf(links).forEach(PeerLink::checkPeer);
    }

    Handshake handshakeTo(int peerId, String lane) {
        return Handshake.newBuilder()
                .setProtocolVersion(PROTOCOL_VERSION)
                .setClusterId(clusterId)
                .setNodeId(nodeId)
                .setTargetNodeId(peerId)
                .setLane(lane)
                .build();
    }

    /** Why this node must not talk to the sender, which should be node {@code peerId}. */
    Optional<String> objectionTo(Handshake theirs, int peerId) {
        if (theirs.getProtocolVersion() != PROTOCOL_VERSION) {
            return Optional.of("it speaks peer protocol " + theirs.getProtocolVersion() + " and this node speaks "
                    + PROTOCOL_VERSION + "; run releases that match");
        }
        if (!clusterId.isEmpty()
                && !theirs.getClusterId().isEmpty()
                && !theirs.getClusterId().equals(clusterId)) {
            return Optional.of("it belongs to cluster " + Text.quote(theirs.getClusterId()) + " and this node to "
                    + Text.quote(clusterId) + "; check controller.quorum.voters and log.dirs on both");
        }
        if (theirs.getNodeId() != peerId) {
            return Optional.of("it is node " + theirs.getNodeId() + ", not node " + peerId
                    + "; check node.id there and controller.quorum.voters here");
        }
        if (theirs.getTargetNodeId() != nodeId) {
            return Optional.of("it wants node " + theirs.getTargetNodeId() + " and this is node " + nodeId
                    + "; check controller.quorum.voters there and node.id here");
        }
        return Optional.empty();
    }

    /** Logs the line unless it was logged lately, or many others were: peers redial several times a second. */
    void complain(String line) {
        long nowMs = loop.nowMs();
        complaintTimesMs.values().removeIf(timeMs -> nowMs - timeMs >= COMPLAINT_PERIOD_MS);
        if (complaintTimesMs.size() < COMPLAINTS_PER_PERIOD_MAX && complaintTimesMs.putIfAbsent(line, nowMs) == null) {
            log.warn("{}", line);
        }
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
        ticker.cancel();
        List.copyOf(links).forEach(PeerLink::close);
    }
}
