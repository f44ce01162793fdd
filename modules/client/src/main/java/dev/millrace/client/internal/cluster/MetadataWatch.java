package dev.millrace.client.internal.cluster;

import dev.millrace.client.internal.transport.Backoff;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Address;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.WatchMetadataRequest;
import dev.millrace.proto.v1.WatchMetadataResponse;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one metadata stream open, on a node that answers and is not behind, and passes on whole updates. */
final class MetadataWatch implements Transport.Listener<WatchMetadataResponse> {
    interface Updates {
        void apply(WatchMetadataResponse update, boolean isSnapshot);
    }

    private static final Logger log = LoggerFactory.getLogger(MetadataWatch.class);

    /** Heartbeats come every 500 ms. The patience doubles while no node answers, in case it is this side that is slow. */
    private static final long LEAST_PATIENCE_MS = 1_250;

    private static final long MOST_PATIENCE_MS = 10_000;
    private static final long CROSS_CHECK_INTERVAL_MS = 500;

    private final Transport transport;
    private final Nodes nodes;
    private final Updates updates;
    private final Backoff backoff = new Backoff();
    private final Set<String> wanted = new LinkedHashSet<>();
    /** The topics that the last snapshot covered. */
    private Set<String> covered = Set.of();

    private Address node;
    private Transport.@Nullable Call<WatchMetadataRequest> call;
    /** Opens the stream while there is none, and gives up on it while there is. */
    private Transport.Timer timer = () -> {};

    private WatchMetadataResponse.Builder parts = WatchMetadataResponse.newBuilder();
    private boolean awaitsSnapshot;
    private long patienceMs = LEAST_PATIENCE_MS;
    private boolean lost;
    private String clusterId = "";
    private long version = -1;

    private Address lastChecked;
    private @Nullable Address knewMore;
    private long nextCheckMs = Long.MIN_VALUE;

    MetadataWatch(Transport transport, Nodes nodes, Updates updates) {
        this.transport = transport;
        this.nodes = nodes;
        this.updates = updates;
        this.node = nodes.preferred();
        this.lastChecked = node;
    }

    void follow(String topic) {
        if (wanted.add(topic)) {
            reopenAfter(0);
        }
    }

    boolean hasReached(String topic, long wantedVersion) {
        return covered.contains(topic) && version >= wantedVersion;
    }

    /** A node that is cut off from the controller still sends heartbeats. Moves to another node if that knows more. */
    void crossCheck() {
        // Until the node that was chosen has sent its snapshot, every other would seem to know more.
        if (call == null || (awaitsSnapshot && node.equals(knewMore)) || transport.nowMs() < nextCheckMs) {
            return;
        }
        nextCheckMs = transport.nowMs() + CROSS_CHECK_INTERVAL_MS;
        Address next = nodes.after(lastChecked);
        Address other = next.equals(node) ? nodes.after(next) : next;
        lastChecked = other;
        long silentAtMs = transport.nowMs() + LEAST_PATIENCE_MS;
        var listener = new Transport.Listener<GetMetadataResponse>() {
            @Override
            public void onAnswer(GetMetadataResponse answer) {
                if (answer.getVersion() > version && answer.getCluster().getId().equals(clusterId)) {
                    knewMore = other;
                    nodes.prefer(other);
                    reopenAfter(0);
                }
            }

            @Override
            public void onEnd(Error error) {
                log.debug("Could not compare metadata: {}", error.getMessage());
                if (transport.nowMs() >= silentAtMs) {
                    transport.reconnect(other); // Its connection may have died without a word, as in a power cut.
                }
            }
        };
        transport
                .open(other, ClusterServiceGrpc.getGetMetadataMethod(), LEAST_PATIENCE_MS, listener)
                .send(GetMetadataRequest.getDefaultInstance());
    }

    private void open() {
        node = nodes.preferred();
        awaitsSnapshot = true;
        parts = WatchMetadataResponse.newBuilder();
        call = transport.open(node, ClusterServiceGrpc.getWatchMetadataMethod(), Transport.NO_TIMEOUT, this);
        call.send(WatchMetadataRequest.newBuilder().addAllTopics(wanted).build());
        setTimer(patienceMs, this::onSilence);
    }

    @Override
    public void onAnswer(WatchMetadataResponse part) {
        setTimer(patienceMs, this::onSilence);
        parts.mergeFrom(part);
        if (part.getMore()) {
            return;
        }
        WatchMetadataResponse update = parts.build();
        parts = WatchMetadataResponse.newBuilder();
        boolean isSnapshot = awaitsSnapshot;
        if (!isSnapshot || accept(update)) {
            version = update.getVersion();
            updates.apply(update, isSnapshot);
        }
    }

    private boolean accept(WatchMetadataResponse snapshot) {
        if (!clusterId.isEmpty() && !clusterId.equals(snapshot.getCluster().getId())) {
            moveOn(node + " belongs to another cluster than " + clusterId);
            return false;
        }
        if (snapshot.getVersion() < version) {
            moveOn(node + " is behind");
            return false;
        }
        if (lost) {
            log.info("Following the cluster's metadata through {}", node);
        }
        clusterId = snapshot.getCluster().getId();
        covered = Set.copyOf(wanted);
        awaitsSnapshot = false;
        knewMore = null;
        lost = false;
        patienceMs = LEAST_PATIENCE_MS;
        backoff.reset();
        return true;
    }

    @Override
    public void onEnd(Error error) {
        moveOn(error.getMessage());
    }

    private void onSilence() {
        patienceMs = Math.min(2 * patienceMs, MOST_PATIENCE_MS);
        transport.reconnect(node);
        moveOn(node + " has gone silent");
    }

    private void moveOn(String cause) {
        if (!lost) {
            log.info("Looking for another node to follow the cluster's metadata through: {}", cause);
        }
        lost = true;
        knewMore = null;
        nodes.passOver(node);
        reopenAfter(backoff.nextMs());
    }

    private void reopenAfter(long delayMs) {
        if (call != null) {
            call.cancel();
            call = null;
        }
        setTimer(delayMs, this::open);
    }

    private void setTimer(long delayMs, Runnable task) {
        timer.cancel();
        timer = transport.schedule(delayMs, task);
    }
}
