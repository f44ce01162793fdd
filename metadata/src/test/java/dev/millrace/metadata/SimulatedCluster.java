package dev.millrace.metadata;

import dev.millrace.proto.Address;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.Result;
import dev.millrace.raft.RaftQuorum;
import dev.millrace.raft.RaftSettings;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Nodes that run the real metadata and Raft code. The first three vote. Their logs are all equally long. */
final class SimulatedCluster {
    static final long PATIENCE_MS = 20_000;

    private static final int PEER_PORT = 9000;

    final Simulation sim;
    final List<Node> nodes = new ArrayList<>();
    ControllerSettings settings = ControllerSettings.DEFAULTS;

    private final Map<Integer, Address> voters = new TreeMap<>();

    final class Node {
        final int id;
        final Machine machine;
        UUID storageId;
        String rack = "a";
        Map<String, String> file = Map.of();
        boolean isBroker = true;
        ClusterMetadata metadata;
        BrokerSession session;
        MeterRegistry meters;

        Node(int id) {
            this.id = id;
            machine = sim.addMachine("node" + id);
            storageId = new UUID(1, id);
        }

        /** Kills the running process, if there is one, and starts another. */
        void start(boolean stoppedCleanly) {
            startWithoutBroker();
            if (isBroker) {
                machine.run(() -> openSession(stoppedCleanly));
            }
        }

        void startWithoutBroker() {
            machine.restart();
            machine.run(() -> {
                PeerLinks peers = new PeerLinks(machine.loop(), machine.network(), id);
                peers.listen(machine.address(PEER_PORT));
                RaftSettings raft = new RaftSettings(id, voters, 100, 1000, 2048);
                meters = new SimpleMeterRegistry();
                RaftQuorum quorum = RaftQuorum.open(
                        machine.loop(), machine.disk(), Path.of("/metadata"), peers, false, raft, meters);
                var own = new ControllerSettings(
                        settings.heartbeatMs(), settings.leaseMs(), settings.rebalanceIntervalMs(), file);
                metadata = new ClusterMetadata(machine.loop(), peers, quorum, raft, own, isBroker, meters);
                metadata.start(peers::setClusterId);
            });
        }

        void openSession(boolean stoppedCleanly) {
            Endpoints endpoints = new Endpoints(machine.address(PEER_PORT), machine.address(9001), Map.of(), rack);
            session = metadata.openSession(storageId, endpoints, stoppedCleanly, LostLogs.NONE);
            metadata.view()
                    .watch(change -> change.partitions().forEach(partition -> {
                        PartitionState state = change.after().partition(partition);
                        if (state.leader() == PartitionState.NO_LEADER
                                && state.replicas().contains(id)) {
                            session.reportLogEnd(
                                    new BrokerSession.LogEnd(partition, state.leaderEpoch(), 0, 100, 0, 100, 0));
                        }
                    }));
        }

        MetadataImage image() {
            return metadata.view().image();
        }

        List<Topic> userTopics() {
            return image().topics().stream()
                    .filter(topic -> !topic.isInternal())
                    .toList();
        }

        ClusterAdmin admin() {
            return metadata.admin();
        }

        boolean isReady() {
            return session.brokerEpoch() != BrokerSession.NO_EPOCH
                    && image().broker(id).isLive();
        }

        boolean isController() {
            return machine.isUp() && gauge("millrace.controller.active") == 1;
        }

        double gauge(String name) {
            return meters.get(name).gauge().value();
        }
    }

    SimulatedCluster(long seed, int size) {
        sim = new Simulation(seed);
        for (int id = 1; id <= size; id++) {
            Node node = new Node(id);
            nodes.add(node);
            if (id <= 3) {
                voters.put(id, node.machine.address(PEER_PORT));
            }
        }
    }

    /** The voters start first, and so hold the offsets topic. */
    static SimulatedCluster started(long seed, int size) {
        SimulatedCluster cluster = new SimulatedCluster(seed, size);
        cluster.nodes.stream().limit(3).forEach(node -> node.start(true));
        cluster.sim.runUntil(() -> cluster.node(1).image().topic(TopicNames.OFFSETS) != null, PATIENCE_MS);
        cluster.nodes.stream().skip(3).forEach(node -> node.start(true));
        cluster.awaitAll(Node::isReady);
        return cluster;
    }

    /** For each node's next start. */
    void giveAll(Map<String, String> file) {
        nodes.forEach(node -> node.file = file);
    }

    Node node(int id) {
        return nodes.get(id - 1);
    }

    Node controller() {
        return nodes.stream().filter(Node::isController).findFirst().orElseThrow();
    }

    /** The running nodes other than the controller. */
    List<Node> others() {
        return nodes.stream()
                .filter(node -> node.machine.isUp() && !node.isController())
                .toList();
    }

    Topic create(String name, int partitions) {
        Node caller = others().get(0);
        NewTopic topic = new NewTopic(name, partitions, NewTopic.DEFAULT, List.of(), Map.of());
        Result<CreatedTopic> created = call(done -> caller.admin().createTopic(topic, false, PATIENCE_MS, done));
        return caller.image().topic(created.value().id());
    }

    <T> Result<T> call(Consumer<Consumer<Result<T>>> call) {
        List<Result<T>> results = new ArrayList<>();
        call.accept(results::add);
        sim.runUntil(() -> !results.isEmpty(), 2 * PATIENCE_MS);
        return results.get(0);
    }

    void awaitAll(Predicate<Node> condition) {
        sim.runUntil(() -> nodes.stream().filter(node -> node.machine.isUp()).allMatch(condition), PATIENCE_MS);
    }
}
