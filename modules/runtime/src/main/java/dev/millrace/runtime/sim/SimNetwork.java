package dev.millrace.runtime.sim;

import dev.millrace.proto.Address;
import dev.millrace.runtime.Network;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The ports and sockets of one simulated process. */
final class SimNetwork implements Network {
    private static final int FIRST_CHOSEN_PORT = 32_768;

    private final Simulation simulation;
    private final Wires wires;
    private final Machine machine;
    private final SimLoop loop;
    private final Map<Integer, SimPort> ports = new HashMap<>();
    private final Set<Socket> sockets = new LinkedHashSet<>();
    private int nextChosenPort = FIRST_CHOSEN_PORT;
    private boolean abandoned;

    SimNetwork(Simulation simulation, Wires wires, Machine machine, SimLoop loop) {
        this.simulation = simulation;
        this.wires = wires;
        this.machine = machine;
        this.loop = loop;
    }

    @Override
    public Port listen(Address address, Function<Connection, Receiver> onAccepted) throws IOException {
        int number = address.port() == 0 ? nextChosenPort++ : address.port();
        SimPort port = new SimPort(new Address(address.host(), number), onAccepted);
        if (ports.putIfAbsent(number, port) != null) {
            throw new IOException("cannot listen on " + address + ": the address is in use");
        }
        return port;
    }

    @Override
    public void connect(
            Address address,
            int timeoutMs,
            Function<Connection, Receiver> onConnected,
            Consumer<ConnectFailure> onFailed) {
        simulation.after(wires.latencyNanos(), () -> {
            if (!loop.isAlive()) {
                return;
            }
            Machine host = wires.find(address.host());
            if (host == null || !host.isPowered() || wires.isCut(machine, host) || wires.isCut(host, machine)) {
                loop.schedule(timeoutMs, () -> onFailed.accept(ConnectFailure.UNREACHABLE));
                return;
            }
            SimNetwork remote = host.sockets();
            SimPort port = remote.ports.get(address.port());
            if (port == null) {
                loop.after(wires.latencyNanos(), () -> onFailed.accept(ConnectFailure.REFUSED));
                return;
            }
            Socket near = new Socket();
            Socket far = remote.new Socket();
            near.open(far, onConnected);
            far.open(near, port.onAccepted);
        });
    }

    /** The process has died and its kernel tidies up. The last frames sent may never have reached the kernel. */
    void closeAll() {
        ports.clear();
        for (Socket socket : List.copyOf(sockets)) {
            socket.loseLastFrames();
            socket.close();
        }
    }

    /** The power is off. Peers are told nothing. */
    void abandonAll() {
        abandoned = true;
        ports.clear();
        for (Socket socket : List.copyOf(sockets)) {
            socket.loseLastFrames();
            socket.shut();
        }
    }

    void resetConnectionsTo(Machine other) {
        for (Socket socket : List.copyOf(sockets)) {
            if (socket.peer.host().equals(other)) {
                socket.shut();
            }
        }
    }

    private final class SimPort implements Port {
        private final Address address;
        private final Function<Connection, Receiver> onAccepted;

        SimPort(Address address, Function<Connection, Receiver> onAccepted) {
            this.address = address;
            this.onAccepted = onAccepted;
        }

        @Override
        public Address address() {
            return address;
        }

        @Override
        public void close() {
            ports.remove(address.port(), this);
        }
    }

    private final class Socket implements Connection {
        /** Each arrival takes the oldest, so frames keep their order whatever their latencies. */
        private final Deque<byte[]> inFlight = new ArrayDeque<>();

        private Socket peer = this;
        private @Nullable Receiver receiver;
        private int maxFrameBytes = FIRST_FRAME_BYTES_MAX;
        private long receivedBytes;
        private boolean closed;
        private boolean tellsPeerOfClose;

        void open(Socket other, Function<Connection, Receiver> onOpened) {
            peer = other;
            sockets.add(this);
            // Not before both ends exist, and before anything can arrive.
            loop.after(0, () -> receiver = onOpened.apply(this));
        }

        Machine host() {
            return machine;
        }

        @Override
        public void send(byte[] head, ByteBuf body) {
            if (!closed) {
                byte[] frame = Arrays.copyOf(head, head.length + body.readableBytes());
                body.getBytes(body.readerIndex(), frame, head.length, body.readableBytes());
                simulation.addToDigest(frame);
                inFlight.add(frame);
                wires.carry(machine, peer.host(), this::arrive);
            }
            body.release();
        }

        private void arrive() {
            byte[] frame = inFlight.poll();
            if (frame != null) {
                peer.receive(frame);
            } else if (tellsPeerOfClose) {
                peer.hearOfClose();
            }
        }

        private void receive(byte[] bytes) {
            if (abandoned && machine.isPowered() && simulation.resetsStaleConnections()) {
                wires.carry(machine, peer.host(), peer::hearOfClose);
            }
            loop.dispatch(() -> {
                receivedBytes += Integer.BYTES + bytes.length;
                if (bytes.length > maxFrameBytes) {
                    close();
                } else if (!closed && receiver != null) {
                    ByteBuf frame = Unpooled.wrappedBuffer(bytes);
                    receiver.received(frame);
                    if (frame.release()) {
                        // As a pool would hand the memory to someone else.
                        Arrays.fill(bytes, (byte) 0xDB);
                    }
                }
            });
        }

        private void hearOfClose() {
            loop.dispatch(this::shut);
        }

        @Override
        public void allowFrames(int maxBytes) {
            maxFrameBytes = maxBytes;
        }

        @Override
        public long receivedBytes() {
            return receivedBytes;
        }

        @Override
        public String remoteHost() {
            return peer.host().name();
        }

        @Override
        public void close() {
            if (!closed) {
                tellsPeerOfClose = true;
                wires.carry(machine, peer.host(), this::arrive);
                shut();
            }
        }

        /** Closes this end without a word to the other. */
        void shut() {
            if (!closed) {
                closed = true;
                sockets.remove(this);
                loop.execute(() -> {
                    if (receiver != null) {
                        receiver.closed();
                    }
                });
            }
        }

        void loseLastFrames() {
            for (int lost = simulation.random().nextInt(inFlight.size() + 1); lost > 0; lost--) {
                inFlight.removeLast();
            }
        }
    }
}
