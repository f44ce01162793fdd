package dev.millrace.chaos.real.cluster;

import dev.millrace.proto.Address;
import java.util.List;
import java.util.Set;

/** The network between the nodes. Clients always reach every node. */
public interface Wiring extends AutoCloseable {
    /** The other nodes reach {@code peer} at {@code peerAdvertised}. */
    record Ports(Address kafka, Address grpc, Address http, Address peer, Address peerAdvertised) {}

    /** The connections that one node dials to another. */
    record Link(int from, int to) {}

    Ports ports(int nodeId);

    /** What goes before a node's command, to put it on this network. */
    List<String> commandPrefix(int nodeId);

    /** From now on these links carry nothing, either way, and nobody is told. All others work. */
    void silence(Set<Link> links);

    @Override
    void close();
}
