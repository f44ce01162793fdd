package dev.millrace.client.internal.cluster;

import dev.millrace.proto.Address;
import dev.millrace.proto.v1.Cluster;
import java.util.List;
import java.util.stream.Stream;

/** The addresses at which the cluster can be asked, and the one to try first. */
public final class Nodes {
    private final List<Address> seeds;
    private List<Address> addresses;
    private Address preferred;

    public Nodes(List<Address> seeds) {
        this.seeds = List.copyOf(seeds);
        this.addresses = this.seeds;
        this.preferred = seeds.get(0);
    }

    /** Adds the live brokers to the seeds, in place of those learned before. */
    public void learn(Cluster cluster) {
        Stream<Address> live = cluster.getBrokersList().stream()
                .filter(broker -> broker.getLive() && !broker.getGrpcAddress().isEmpty())
                .map(broker -> Address.parse(broker.getGrpcAddress()));
        addresses = Stream.concat(seeds.stream(), live).distinct().toList();
    }

    Address preferred() {
        return preferred;
    }

    void prefer(Address node) {
        preferred = node;
    }

    /** Moves on from a node that has failed, unless another caller already has. */
    void passOver(Address node) {
        if (node.equals(preferred)) {
            preferred = after(node);
        }
    }

    Address after(Address node) {
        return addresses.get((addresses.indexOf(node) + 1) % addresses.size());
    }
}
