package dev.millrace.runtime;

import com.google.protobuf.Parser;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Network.ConnectFailure;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@link Peers} over a real or a simulated {@link Network}. */
public final class PeerLinks implements Peers {
    private static final int CONNECT_TIMEOUT_MS = 500;
    private static final long REDIAL_MIN_MS = 50;
    private static final long REDIAL_MAX_MS = 250;
    /** How long a peer has to be away for each further millisecond between dials. */
    private static final long ABSENCE_MS_PER_BACK_OFF_MS = 20;

    private final Loop loop;
    private final Network network;
    private final Switchboard switchboard;
    private final List<Network.Port> ports = new ArrayList<>();

    public PeerLinks(Loop loop, Network network, int nodeId) {
        this.loop = loop;
        this.network = network;
        this.switchboard = new Switchboard(loop, nodeId);
    }

    /** Takes peers' connections, and returns the address with the port that was chosen, if it was 0. */
    public Address listen(Address address) throws IOException {
        Network.Port port = network.listen(address, connection -> PeerLink.accepted(switchboard, connection));
        ports.add(port);
        return port.address();
    }

    /** From now on, no link is kept with a node that says that it belongs to another cluster. */
    public void setClusterId(String clusterId) {
        switchboard.setClusterId(clusterId);
    }

    /** Stops listening and dialling, and closes every link. Listeners hear nothing more. */
    public void close() {
        ports.forEach(Network.Port::close);
        switchboard.close();
    }

    @Override
    public <H> void accept(Lane lane, Parser<H> headers, LinkListener<H> listener) {
        switchboard.accept(new LaneUser<>(lane, headers, listener));
    }

    @Override
    public <H> Dial dial(int peerId, Address address, Lane lane, Parser<H> headers, LinkListener<H> listener) {
        Redial dial = new Redial(peerId, address, new LaneUser<>(lane, headers, listener));
        dial.connect();
        return dial;
    }

    @Override
    public void probe(Address address, Runnable onRefused) {
        network.connect(address, CONNECT_TIMEOUT_MS, PeerLinks::hangUp, failure -> {
            if (failure == ConnectFailure.REFUSED && !switchboard.isClosed()) {
                onRefused.run();
            }
        });
    }

    private static Network.Receiver hangUp(Network.Connection connection) {
        connection.close();
        return new Network.Receiver() {
            @Override
            public void received(ByteBuf frame) {}

            @Override
            public void closed() {}
        };
    }

    /** At any time it is connecting, connected, or waiting to connect again. */
    private final class Redial implements Dial {
        private final int peerId;
        private final Address address;
        private final LaneUser<?> user;
        private @Nullable PeerLink link;
        private long absentSinceMs = loop.nowMs();
        private int dialsAtOnceLeft;
        private boolean cancelled;

        Redial(int peerId, Address address, LaneUser<?> user) {
            this.peerId = peerId;
            this.address = address;
            this.user = user;
        }

        @Override
        public void cancel() {
            cancelled = true;
            if (link != null) {
                link.close();
            }
        }

        private boolean isWanted() {
            return !cancelled && !switchboard.isClosed();
        }

        private void connect() {
            if (isWanted()) {
                network.connect(address, CONNECT_TIMEOUT_MS, this::connected, this::failed);
            }
        }

        private Network.Receiver connected(Network.Connection connection) {
            if (!isWanted()) {
                return hangUp(connection);
            }
            link = PeerLink.dialled(switchboard, connection, peerId, user, this::closed);
            return link;
        }

        private void failed(ConnectFailure failure) {
            if (failure == ConnectFailure.REFUSED && isWanted()) {
                dialsAtOnceLeft = 0;
                user.listener().refused(peerId);
            }
            dialAgain();
        }

        private void closed(PeerLink closed) {
            link = null;
            if (closed.wasOpened()) {
                // A dying process may take one more connection before its port closes, hence two. A link that closes
                // as soon as it opens gets none, or the two ends would spin.
                dialsAtOnceLeft = closed.ageMs() >= REDIAL_MIN_MS ? 2 : 0;
                absentSinceMs = loop.nowMs();
            }
            dialAgain();
        }

        private void dialAgain() {
            if (dialsAtOnceLeft > 0) {
                dialsAtOnceLeft--;
                connect();
            } else if (isWanted()) {
                long backOffMs = (loop.nowMs() - absentSinceMs) / ABSENCE_MS_PER_BACK_OFF_MS;
                loop.schedule(Math.min(Math.max(backOffMs, REDIAL_MIN_MS), REDIAL_MAX_MS), this::connect);
            }
        }
    }
}
