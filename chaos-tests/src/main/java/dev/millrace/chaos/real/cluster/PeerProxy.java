package dev.millrace.chaos.real.cluster;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.millrace.chaos.real.cluster.Wiring.Link;
import dev.millrace.proto.Address;
import dev.millrace.proto.peer.Handshake;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands before one node's peer port, and learns from each handshake who is calling. It listens only while the node
 * does, since a refused connection is how the others learn of a death. A thread for each direction of a connection.
 */
final class PeerProxy implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeerProxy.class);
    private static final Duration POLL = Duration.ofMillis(20);
    private static final int CONNECT_TIMEOUT_MS = 1_000;
    private static final int BUFFER_BYTES = 64 << 10;

    private final int nodeId;
    private final InetSocketAddress front;
    private final InetSocketAddress node;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private volatile Set<Link> silenced = Set.of();
    private volatile @Nullable ServerSocket listener;
    private volatile boolean closed;

    private PeerProxy(int nodeId, Address front, Address node) {
        this.nodeId = nodeId;
        this.front = new InetSocketAddress(front.host(), front.port());
        this.node = new InetSocketAddress(node.host(), node.port());
    }

    static PeerProxy start(int nodeId, Address front, Address node) {
        PeerProxy proxy = new PeerProxy(nodeId, front, node);
        proxy.spawn(proxy::listenWhileNodeDoes);
        return proxy;
    }

    void silence(Set<Link> links) {
        silenced = Set.copyOf(links);
    }

    @Override
    public void close() {
        closed = true;
        discard(listener);
        sockets.forEach(PeerProxy::discard);
    }

    private void listenWhileNodeDoes() {
        while (!closed) {
            if (!nodeRefuses()) {
                try (ServerSocket open = new ServerSocket()) {
                    listener = open;
                    open.setReuseAddress(true);
                    open.bind(front);
                    while (!closed) {
                        Socket caller = open.accept();
                        spawn(() -> serve(caller));
                    }
                } catch (IOException e) {
                    LOG.debug("The proxy of node {} stopped listening", nodeId, e);
                }
            }
            Uninterruptibles.sleepUninterruptibly(POLL);
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // The buffer is the whole of its array.
    private void serve(Socket caller) {
        Socket callee = new Socket();
        sockets.add(caller);
        sockets.add(callee);
        try {
            caller.setTcpNoDelay(true);
            callee.setTcpNoDelay(true);
            DataInputStream in = new DataInputStream(caller.getInputStream());
            ByteBuffer first = readHandshake(in);
            Link link = new Link(Handshake.parseFrom(first.slice()).getNodeId(), nodeId);
            awaitOpen(link);
            callee.connect(node, CONNECT_TIMEOUT_MS);
            callee.getOutputStream().write(first.array());
            spawn(() -> pump(link, callee, caller));
            pump(link, caller, callee);
        } catch (IOException e) {
            hangUp(caller, callee);
        }
    }

    /** The first frame, positioned at its header. Before that come the frame's length and the header's. */
    private static ByteBuffer readHandshake(DataInputStream in) throws IOException {
        int frameBytes = in.readInt();
        int headerBytes = in.readInt();
        if (headerBytes < 0 || headerBytes > BUFFER_BYTES || frameBytes != Integer.BYTES + headerBytes) {
            throw new IOException("not a handshake");
        }
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + frameBytes);
        frame.putInt(frameBytes).putInt(headerBytes);
        in.readFully(frame.array(), frame.position(), headerBytes);
        return frame;
    }

    private void pump(Link link, Socket from, Socket to) {
        byte[] buffer = new byte[BUFFER_BYTES];
        try {
            for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
                awaitOpen(link);
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException e) {
            LOG.debug("{} broke", link, e);
        }
        awaitOpen(link);
        hangUp(from, to);
    }

    private void awaitOpen(Link link) {
        while (silenced.contains(link) && !closed) {
            Uninterruptibles.sleepUninterruptibly(POLL);
        }
    }

    /** The listener goes first, so that a caller who dials again at once is refused. */
    private void hangUp(Socket one, Socket other) {
        if (nodeRefuses()) {
            discard(listener);
        }
        for (Socket socket : new Socket[] {one, other}) {
            discard(socket);
            sockets.remove(socket);
        }
    }

    private boolean nodeRefuses() {
        try (Socket probe = new Socket()) {
            probe.connect(node, CONNECT_TIMEOUT_MS);
            return false;
        } catch (IOException e) {
            return !(e instanceof SocketTimeoutException);
        }
    }

    private void spawn(Runnable task) {
        Thread thread = new Thread(task, "proxy-" + nodeId);
        thread.setDaemon(true);
        thread.start();
    }

    private static void discard(@Nullable Closeable socket) {
        try {
            if (socket != null) {
                socket.close();
            }
        } catch (IOException e) {
            LOG.debug("A socket did not close", e);
        }
    }
}
