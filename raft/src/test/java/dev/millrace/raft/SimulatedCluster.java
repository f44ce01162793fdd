package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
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
        UUID storageId;
        RaftQuorum quorum;
        CheckingMachine state;

        Node(int id) {
            this.id = id;
            this.machine = sim.addMachine("n" + id);
            this.storageId = machine.loop().randomUuid();
            this.state = new CheckingMachine(id, history);
            machine.kill();
        }

        void start() {
            start(0);
        }

        /** With a power cut at that change to the disk, unless it is 0. */
        void start(int fatalFileOperation) {
            machine.restart();
            machine.cutPowerAtFileOperation(fatalFileOperation);
            state = new CheckingMachine(id, history);
            machine.run(() -> {
                PeerLinks peers = new PeerLinks(machine.loop(), machine.network(), id);
                peers.listen(machine.address(PORT));
                RaftSettings settings = new RaftSettings(id, voters, 100, 1000, snapshotAfterBytes);
                quorum = RaftQuorum.open(machine.loop(), machine.disk(), FOLDER, peers, storageId, settings);
                quorum.start(state);
            });
        }

        void wipe() {
            machine.wipeDisk();
            storageId = machine.loop().randomUuid();
        }

        /** Kills the node and flips a bit in its latest snapshot. Returns false if it has none. */
        boolean damageSnapshot() throws IOException {
            machine.kill();
            RaftFolder folder = new RaftFolder(machine.disk(), FOLDER);
            List<Long> ends = machine.disk().exists(FOLDER) ? folder.snapshotEnds() : List.of();
            if (!ends.isEmpty()) {
                flipBit(machine.disk(), folder.snapshotPath(Collections.max(ends)), 20);
            }
            return !ends.isEmpty();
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

    static void flipBit(Disk disk, Path path, long position) throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.WRITE)) {
            ByteBuffer one = ByteBuffer.allocate(1);
            file.read(one, position);
            file.write(ByteBuffer.wrap(new byte[] {(byte) (one.get(0) ^ 1)}), position);
            file.sync();
        }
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
