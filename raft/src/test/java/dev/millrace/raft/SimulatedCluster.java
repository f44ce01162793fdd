package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Address;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.sim.InjectedError;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Real quorums on simulated machines. The first nodes vote, and the rest observe. */
final class SimulatedCluster {
    static final Path FOLDER = Path.of("/raft");
    private static final int PORT = 9000;

    final Simulation sim;
    final History history = new History();
    final List<Node> nodes = new ArrayList<>();
    private final Map<Integer, Address> voters = new TreeMap<>();
    private final long snapshotAfterBytes;
    private int proposals;

    /** One machine, and what runs on it now. */
    final class Node {
        final int id;
        final Machine machine;
        final MeterRegistry meters = new SimpleMeterRegistry();
        /** A test swaps disks by changing it. */
        Path folder = FOLDER;

        RaftQuorum quorum;
        CheckingMachine state;
        private boolean hasJoined;

        Node(int id) {
            this.id = id;
            this.machine = sim.addMachine("n" + id);
            this.state = new CheckingMachine(id, history);
            machine.allowStopOn(InjectedError.class);
            machine.kill();
        }

        void start() {
            start(0);
        }

        /** With a power cut at that change to the disk, unless it is 0. */
        void start(int fatalFileOperation) {
            machine.restart();
            machine.cutPowerAtFileOperation(fatalFileOperation);
            hasJoined |= state.joined;
            state = new CheckingMachine(id, history);
            machine.run(() -> {
                PeerLinks peers = new PeerLinks(machine.loop(), machine.network(), id);
                peers.listen(machine.address(PORT));
                RaftSettings settings = new RaftSettings(id, voters, 100, 1000, snapshotAfterBytes);
                quorum = RaftQuorum.open(machine.loop(), machine.disk(), folder, peers, hasJoined, settings, meters);
                quorum.start(state);
            });
        }

        void wipe() {
            machine.wipeDisk();
            hasJoined = false;
            state = new CheckingMachine(id, history);
        }

        /** Kills the node, and deletes both copies of its "log" or its "snapshot". */
        void lose(String name) throws IOException {
            machine.kill();
            machine.disk().delete(folder.resolve(name + "-a"));
            machine.disk().delete(folder.resolve(name + "-b"));
            machine.disk().syncFolder(folder.getParent());
            if (machine.disk().exists(folder)) {
                machine.disk().syncFolder(folder);
            }
        }

        long count(String meter) {
            return (long) meters.counter("millrace.raft." + meter).count();
        }

        boolean leads() {
            return machine.isUp() && state.leading;
        }

        ByteString propose(int paddingBytes) {
            ByteString entry = ByteString.copyFromUtf8(++proposals + " ".repeat(paddingBytes));
            machine.run(() -> state.proposed.put(quorum.propose(entry), entry));
            return entry;
        }
    }

    SimulatedCluster(Simulation sim, int voterCount, int observerCount, long snapshotAfterBytes) {
        this.sim = sim;
        this.snapshotAfterBytes = snapshotAfterBytes;
        IntStream.rangeClosed(1, voterCount + observerCount).forEach(id -> nodes.add(new Node(id)));
        nodes.subList(0, voterCount).forEach(node -> voters.put(node.id, node.machine.address(PORT)));
    }

    /** Three voters and an observer, with one entry committed on all. */
    static SimulatedCluster running(long seed, long snapshotAfterBytes) {
        SimulatedCluster cluster = new SimulatedCluster(new Simulation(seed), 3, 1, snapshotAfterBytes);
        cluster.nodes.forEach(Node::start);
        cluster.commitEverywhere(0);
        cluster.sim.runFor(100);
        return cluster;
    }

    Node node(int id) {
        return nodes.get(id - 1);
    }

    Stream<Node> up() {
        return nodes.stream().filter(node -> node.machine.isUp());
    }

    void startAllThatAreDown() {
        nodes.stream().filter(node -> !node.machine.isUp()).forEach(Node::start);
    }

    Node awaitLeader(long limitMs) {
        sim.runUntil(() -> up().anyMatch(Node::leads), limitMs);
        return up().filter(Node::leads).findFirst().orElseThrow();
    }

    /** Whether a leader lists the node, as it runs now, as a voter that holds all that is committed. */
    boolean isWhole(Node node) {
        return node.machine.isUp()
                && node.state.joined
                && up().filter(Node::leads)
                        .map(leader -> leader.quorum.status())
                        .anyMatch(status -> isWhole(node, status));
    }

    void awaitWhole(long limitMs) {
        sim.runUntil(() -> voters.keySet().stream().map(this::node).allMatch(this::isWhole), limitMs);
    }

    private static boolean isWhole(Node node, QuorumStatus status) {
        return status.voters().stream()
                .anyMatch(voter ->
                        voter.storageId().equals(node.quorum.storageId()) && voter.end() >= status.committedEnd());
    }

    /** Proposes an entry, and waits until every node that is up has applied it and all that was ever committed. */
    void commitEverywhere(int paddingBytes) {
        ByteString entry = awaitLeader(3000).propose(paddingBytes);
        sim.runUntil(() -> up().allMatch(node -> endsWith(node.state.entries, entry)), 1000);
        up().forEach(node -> assertThat(node.state.entries).isEqualTo(history.committed));
    }

    private static boolean endsWith(List<ByteString> entries, ByteString last) {
        return !entries.isEmpty() && entries.get(entries.size() - 1).equals(last);
    }
}
