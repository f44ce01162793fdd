package dev.millrace.chaos.real.cluster;

import dev.millrace.proto.Address;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** Nodes on free loopback ports, with or without a proxy before each peer port. It needs no privileges. */
final class LoopbackWiring implements Wiring {
    private static final String HOST = "127.0.0.1";

    /** Below the ports that systems hand to outgoing connections, which could take that of a stopped node. */
    private static final int PORTS_START = 20_000;

    private static final int PORTS_END = 32_000;
    private static final int PORT_TRIES = 1_000;

    private final List<Ports> ports = new ArrayList<>();
    private final List<PeerProxy> proxies = new ArrayList<>();

    LoopbackWiring(List<Integer> nodeIds, boolean proxied) {
        Iterator<Address> free = ThreadLocalRandom.current()
                .ints(PORT_TRIES, PORTS_START, PORTS_END)
                .distinct()
                .filter(LoopbackWiring::isFree)
                .mapToObj(port -> new Address(HOST, port))
                .iterator();
        for (int id : nodeIds) {
            Address peer = free.next();
            Address advertised = proxied ? free.next() : peer;
            ports.add(new Ports(free.next(), free.next(), free.next(), peer, advertised));
            if (proxied) {
                proxies.add(PeerProxy.start(id, advertised, peer));
            }
        }
    }

    @Override
    public Ports ports(int nodeId) {
        return ports.get(nodeId - 1);
    }

    @Override
    public List<String> commandPrefix(int nodeId) {
        return List.of();
    }

    @Override
    public void silence(Set<Link> links) {
        if (proxies.isEmpty()) {
            throw new IllegalStateException("nodes that are wired directly cannot be partitioned");
        }
        proxies.forEach(proxy -> proxy.silence(links));
    }

    @Override
    public void close() {
        proxies.forEach(PeerProxy::close);
    }

    private static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.isBound();
        } catch (IOException taken) {
            return false;
        }
    }
}
