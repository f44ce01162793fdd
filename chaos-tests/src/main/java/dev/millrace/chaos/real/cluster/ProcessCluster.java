package dev.millrace.chaos.real.cluster;

import static java.util.stream.Collectors.joining;

import dev.millrace.chaos.report.Findings;
import dev.millrace.client.Millrace;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.Address;
import dev.millrace.proto.v1.DescribeQuorumResponse;
import dev.millrace.proto.v1.DiskState;
import dev.millrace.proto.v1.GetMetadataResponse;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.Topic;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Three nodes with default settings, each a process with a volume of its own. */
public final class ProcessCluster {
    public static final List<Integer> NODE_IDS = List.of(1, 2, 3);

    public enum Network {
        /** Loopback, which cannot be partitioned. */
        DIRECT,
        PROXY,
        NAMESPACES
    }

    /** With {@code loopDiskBytes} of 0, the nodes have plain folders. */
    public record Layout(Path dataFolder, Path logFolder, Network network, long loopDiskBytes) {}

    private static final Duration FOUNDING_MAX = Duration.ofMinutes(2);
    private static final Duration STOP_MAX = Duration.ofSeconds(60);

    private final Wiring wiring;
    private final RunClock clock;
    private final Findings findings;
    private final List<Node> nodes = new ArrayList<>();

    /** Makes the network and the disks, and starts no node. All that it makes is added to the teardown. */
    public ProcessCluster(Layout layout, RunClock clock, Findings findings, Teardown teardown) {
        this.clock = clock;
        this.findings = findings;
        this.wiring = layout.network() == Network.NAMESPACES
                ? NamespaceWiring.open(NODE_IDS, teardown)
                : teardown.add(new LoopbackWiring(NODE_IDS, layout.network() == Network.PROXY));
        List<Volume> volumes = new ArrayList<>();
        for (int id : NODE_IDS) {
            Path folder = layout.dataFolder().resolve("node-" + id);
            Volume volume = layout.loopDiskBytes() > 0
                    ? new LoopDisk(folder, layout.loopDiskBytes())
                    : new Volume.Plain(folder);
            volumes.add(teardown.add(volume));
            volume.erase();
        }
        for (int id : NODE_IDS) {
            Path log = layout.logFolder().resolve("node-" + id + ".log");
            nodes.add(teardown.add(new Node(id, wiring, volumes.get(id - 1), log, clock, findings)));
        }
    }

    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    public Node node(int id) {
        return nodes.get(id - 1);
    }

    public Wiring wiring() {
        return wiring;
    }

    public String kafkaAddresses() {
        return addresses(Wiring.Ports::kafka);
    }

    /** Over a new connection, which owes nothing to earlier faults. */
    public Millrace connect() {
        return Millrace.connect(addresses(Wiring.Ports::grpc));
    }

    /** Returns it with its partitions. */
    public Topic createTopic(TopicSpec spec) {
        try (Millrace millrace = connect()) {
            String name = millrace.admin().createTopic(spec).await().getName();
            return millrace.admin().describeTopic(name).await().getTopic();
        }
    }

    /** Starts a new cluster, and throws unless it becomes whole. */
    public void found() {
        start();
        if (!clock.await(FOUNDING_MAX, () -> whyNotWhole().isEmpty())) {
            throw new IllegalStateException(
                    "the cluster did not start: " + whyNotWhole().orElse("it was too slow"));
        }
    }

    /** Starts those that are down. */
    public void start() {
        nodes.forEach(Node::start);
    }

    /** {@code kill -9}, for all of them at once. */
    public void kill(List<Node> victims) {
        victims.stream().map(Node::release).toList().forEach(Process::destroyForcibly);
        victims.forEach(Node::awaitExit);
    }

    /** SIGTERM. Anything but a clean exit is a finding. */
    public void stop(Node node) {
        Process process = node.release();
        process.destroy();
        if (!clock.await(STOP_MAX, () -> !process.isAlive())) {
            findings.add(node + " did not stop within " + STOP_MAX.toSeconds() + " s of SIGTERM", node.logTail());
            kill(List.of(node));
        } else if (process.exitValue() != 0) {
            findings.add(node + " answered SIGTERM with exit code " + process.exitValue(), node.logTail());
        }
    }

    public void freeze(List<Node> victims) {
        signal("STOP", victims);
    }

    public void thaw(List<Node> victims) {
        signal("CONT", victims);
    }

    /** What keeps the cluster from being whole: every node ready and voting, and every replica in sync, by all accounts. */
    public Optional<String> whyNotWhole() {
        for (Node node : nodes) {
            try {
                Optional<String> flaw = node.isReady()
                        ? flawIn(node.api().metadata())
                                .or(() -> flawIn(node.api().quorum()))
                        : Optional.of("not ready");
                if (flaw.isPresent()) {
                    return Optional.of(node + " says: " + flaw.get());
                }
            } catch (StatusRuntimeException e) {
                return Optional.of(node + " does not answer: " + e.getMessage());
            }
        }
        return Optional.empty();
    }

    private static Optional<String> flawIn(GetMetadataResponse metadata) {
        long live = metadata.getCluster().getBrokersList().stream()
                .filter(broker -> broker.getLive() && broker.getDisk() == DiskState.DISK_STATE_HEALTHY)
                .count();
        if (live < NODE_IDS.size()) {
            return Optional.of(live + " brokers are live with a healthy disk");
        }
        for (Topic topic : metadata.getTopicsList()) {
            for (Partition partition : topic.getPartitionsList()) {
                if (!partition.hasLeader() || partition.getIsrCount() < partition.getReplicasCount()) {
                    return Optional.of(topic.getName() + "-" + partition.getIndex() + " has "
                            + (partition.hasLeader() ? "" : "no leader, and ") + "the ISR " + partition.getIsrList());
                }
            }
        }
        return Optional.empty();
    }

    private static Optional<String> flawIn(DescribeQuorumResponse quorum) {
        long current = quorum.getVotersList().stream()
                .filter(voter -> voter.getLogEnd() >= quorum.getCommittedEnd())
                .count();
        return current == NODE_IDS.size() && quorum.getVotersCount() == current && quorum.getObserversCount() == 0
                ? Optional.empty()
                : Optional.of(current + " of " + quorum.getVotersCount() + " voters are caught up, with "
                        + quorum.getObserversCount() + " observers");
    }

    private String addresses(Function<Wiring.Ports, Address> port) {
        return nodes.stream().map(node -> port.apply(node.ports()).toString()).collect(joining(","));
    }

    /** Through the shell, whose {@code kill} every system has. */
    private static void signal(String name, List<Node> victims) {
        List<Long> pids = victims.stream()
                .map(Node::process)
                .filter(Process::isAlive)
                .map(Process::pid)
                .toList();
        if (!pids.isEmpty()) {
            Shell.run(
                    "sh",
                    "-c",
                    "kill -" + name + " " + pids.stream().map(String::valueOf).collect(joining(" ")));
        }
    }
}
