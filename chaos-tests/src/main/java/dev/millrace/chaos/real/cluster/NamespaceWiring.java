package dev.millrace.chaos.real.cluster;

import dev.millrace.proto.Address;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Each node in a network namespace of its own, routed through this process's, where nftables drops packets. Only for a
 * process whose namespace is its own too: see {@link Host#whyNoNamespaces}. The namespaces have no names, and so end
 * with their processes.
 */
final class NamespaceWiring implements Wiring {
    private static final int PEER_PORT = 9392;

    private final List<Process> holders = new ArrayList<>();

    /** Throws if the kernel lacks what this needs. */
    static void tryOut() {
        Shell.run("unshare", "--net", "ip", "link", "add", "near", "type", "veth", "peer", "name", "far");
        Shell.feed(rules(Set.of(new Link(1, 2))), "unshare", "--net", "nft", "-f", "-");
    }

    static NamespaceWiring open(List<Integer> nodeIds, Teardown teardown) {
        NamespaceWiring wiring = teardown.add(new NamespaceWiring());
        Shell.feed("1", "tee", "/proc/sys/net/ipv4/ip_forward");
        nodeIds.forEach(wiring::addNamespace);
        return wiring;
    }

    @Override
    public Ports ports(int nodeId) {
        String host = host(nodeId);
        Address peer = new Address(host, PEER_PORT);
        return new Ports(new Address(host, 9092), new Address(host, 9192), new Address(host, 9292), peer, peer);
    }

    @Override
    public List<String> commandPrefix(int nodeId) {
        return List.of("nsenter", "--net", "--target=" + holders.get(nodeId - 1).pid());
    }

    @Override
    public void silence(Set<Link> links) {
        Shell.feed(rules(links), "nft", "-f", "-");
    }

    @Override
    public void close() {
        holders.forEach(Shell::finish);
    }

    private void addNamespace(int nodeId) {
        // It keeps the namespace while the node is down.
        Process holder = Shell.startUntilEcho(Shell.tethered(List.of("unshare", "--net", "cat")));
        holders.add(holder);
        long pid = holder.pid();
        String gateway = "10.77." + nodeId + ".1";
        Shell.feed("""
                link add node%1$d type veth peer name eth0 netns %2$d
                address add %3$s/24 dev node%1$d
                link set node%1$d up
                """.formatted(nodeId, pid, gateway), "ip", "-batch", "-");
        Shell.feed("""
                link set lo up
                address add %s/24 dev eth0
                link set eth0 up
                route add default via %s
                """.formatted(host(nodeId), gateway), "nsenter", "--net", "--target=" + pid, "ip", "-batch", "-");
    }

    /** Replaces the table in one transaction. */
    private static String rules(Set<Link> links) {
        StringBuilder rules = new StringBuilder("""
                add table ip chaos
                flush table ip chaos
                add chain ip chaos between { type filter hook forward priority 0; }
                """);
        for (Link link : links) {
            rules.append("""
                    add rule ip chaos between ip saddr %1$s ip daddr %2$s tcp dport %3$d drop
                    add rule ip chaos between ip saddr %2$s ip daddr %1$s tcp sport %3$d drop
                    """.formatted(host(link.from()), host(link.to()), PEER_PORT));
        }
        return rules.toString();
    }

    private static String host(int nodeId) {
        return "10.77." + nodeId + ".2";
    }
}
