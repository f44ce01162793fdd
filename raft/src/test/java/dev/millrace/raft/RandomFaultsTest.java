package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.raft.SimulatedCluster.Node;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** The seed picks a cluster and its faults. {@code -Draft.seeds=5000} runs more; {@code -Draft.firstSeed} others. */
class RandomFaultsTest {
    private enum Fault {
        KILL,
        POWER_CUT,
        POWER_CUT_TO_ALL,
        POWER_CUT_TO_ALL_AT_A_COMMIT,
        KILL_IN_MID_JOB,
        POWER_CUT_IN_MID_JOB,
        POWER_CUT_IN_RECOVERY,
        PAUSE,
        ISOLATION,
        ONE_WAY_PARTITION,
        RESET,
        HAND_OVER,
        WIPE,
        OTHER_DISK,
        LOST_LOG,
        LOST_SNAPSHOT,
        FLIPPED_BIT,
        FULL_DISK,
        FAILED_SYNC,
        STALLED_DISK
    }

    private final Set<Fault> fired = new TreeSet<>();
    private long committed;
    private long restores;
    private long swaps;
    private long mends;

    @Test
    void committedEntriesStayAndTheClusterRecovers() throws IOException {
        long first = Long.getLong("raft.firstSeed", 0);
        long count = Long.getLong("raft.seeds", 60);
        for (long seed = first; seed < first + count; seed++) {
            try {
                new Run(new Simulation(seed)).play();
            } catch (AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(fired).containsExactly(Fault.values());
        assertThat(committed).isGreaterThan(20 * count);
        assertThat(restores).isGreaterThan(count);
        assertThat(swaps).isGreaterThan(count);
        assertThat(mends).isGreaterThan(count);
    }

    private final class Run {
        private final Simulation sim;
        private final RandomGenerator random;
        private final int voters;
        private final SimulatedCluster cluster;
        /** Voters that have lost data, and are not whole again. They stay a minority. */
        private final Set<Integer> harmedIds = new TreeSet<>();
        /** Nodes that may have a flipped bit in one copy, and so get none in the other. */
        private final Set<Integer> flippedIds = new TreeSet<>();

        Run(Simulation sim) {
            this.sim = sim;
            this.random = sim.random();
            this.voters = pick(List.of(1, 3, 3, 3, 5, 5));
            this.cluster = new SimulatedCluster(sim, voters, random.nextInt(3), pick(List.of(1, 300, 5000, 100_000)));
        }

        void play() throws IOException {
            cluster.startAllThatAreDown();
            for (int step = 0; step < 40; step++) {
                // The first faults come thick and fast, to strike the founding.
                work(random.nextInt(step < 4 ? 5 : pick(List.of(5, 60, 400, 2000))));
                noteRepairs();
                Fault fault = pick(List.of(Fault.values()));
                if (inject(fault, victim())) {
                    fired.add(fault);
                }
                if (random.nextInt(3) == 0) {
                    heal();
                }
                for (Node node : cluster.nodes) {
                    if (!node.machine.isUp() && random.nextBoolean()) {
                        node.start();
                        if (node.machine.isUp()) {
                            flippedIds.remove(node.id);
                        }
                    }
                }
            }
            heal();
            for (Node node : cluster.nodes) {
                node.machine.spareFileOperations();
                node.machine.spareNextSync();
            }
            cluster.startAllThatAreDown();
            sim.runFor(6000);
            // A sync that had just failed may have stopped a node since.
            cluster.startAllThatAreDown();
            cluster.awaitWhole(3000);
            cluster.commitEverywhere(0);
            committed += cluster.history.committed.size();
            for (Node node : cluster.nodes) {
                swaps += node.count("voters.swapped");
                mends += node.count("copies.mended");
            }
        }

        private void heal() {
            sim.heal();
            cluster.nodes.forEach(node -> node.machine.setDiskCapacity(Long.MAX_VALUE));
        }

        /** Half the time it waits for them, so that one voter after another is lost and swapped in. */
        private void noteRepairs() {
            if (!harmedIds.isEmpty() && random.nextBoolean()) {
                sim.runFor(random.nextInt(1000, 1600));
            }
            harmedIds.removeIf(id -> cluster.isWhole(cluster.node(id)));
        }

        /** Ends just after a proposal, so that the next fault finds writes and messages under way. */
        private void work(int durationMs) {
            for (int burst = 0; burst < 3; burst++) {
                sim.runFor(durationMs / 3);
                for (Node leader : cluster.up().filter(Node::leads).toList()) {
                    leader.propose(random.nextInt(10) == 0 ? random.nextInt(9000) : 0);
                }
            }
            int[] events = {random.nextInt(40)};
            sim.tryRunUntil(() -> events[0]-- <= 0, 5);
        }

        private Node victim() {
            Node any = pick(cluster.nodes);
            return random.nextBoolean()
                    ? any
                    : cluster.up().filter(Node::leads).findFirst().orElse(any);
        }

        private boolean inject(Fault fault, Node node) throws IOException {
            if (!node.machine.isUp()) {
                return false;
            }
            restores += node.state.restores;
            node.state.restores = 0;
            switch (fault) {
                case KILL -> node.machine.kill();
                case POWER_CUT -> node.machine.cutPower();
                case POWER_CUT_TO_ALL -> cluster.nodes.forEach(each -> each.machine.cutPower());
                case POWER_CUT_TO_ALL_AT_A_COMMIT -> {
                    return node.leads() && cutPowerAtCommit(node);
                }
                case KILL_IN_MID_JOB -> node.machine.killAtFileOperation(random.nextInt(1, 20));
                case POWER_CUT_IN_MID_JOB -> node.machine.cutPowerAtFileOperation(random.nextInt(1, 20));
                case POWER_CUT_IN_RECOVERY -> node.start(random.nextInt(1, 12));
                case PAUSE -> node.machine.pause(random.nextInt(3000));
                case ISOLATION -> sim.isolate(node.machine);
                case ONE_WAY_PARTITION -> sim.partitionOneWay(victim().machine, victim().machine);
                case RESET -> sim.resetConnections(node.machine, pick(cluster.nodes).machine);
                case HAND_OVER -> node.machine.run(() -> node.quorum.transferLeadership(() -> {}));
                case OTHER_DISK -> {
                    // A disk that is put aside with a founding that does not last would belong to another cluster.
                    return node.state.joined && mayHarm(node) && harm(fault, node);
                }
                case WIPE, LOST_LOG, LOST_SNAPSHOT -> {
                    return mayHarm(node) && harm(fault, node);
                }
                case FLIPPED_BIT -> {
                    return flippedIds.add(node.id) && flipBit(node);
                }
                case FULL_DISK -> node.machine.setDiskCapacity(0);
                case FAILED_SYNC -> node.machine.failNextSync();
                case STALLED_DISK -> node.machine.stallDisk(random.nextInt(3000));
            }
            return true;
        }

        private boolean harm(Fault fault, Node node) throws IOException {
            node.machine.spareFileOperations();
            node.machine.spareNextSync();
            switch (fault) {
                case WIPE -> node.wipe();
                case OTHER_DISK -> {
                    node.machine.kill();
                    node.folder =
                            node.folder.equals(SimulatedCluster.FOLDER) ? Path.of("/other") : SimulatedCluster.FOLDER;
                }
                default -> node.lose(fault == Fault.LOST_LOG ? "log" : "snapshot");
            }
            return true;
        }

        /** Early in a block, where the bytes matter. */
        private boolean flipBit(Node node) throws IOException {
            Path path = node.folder.resolve(pick(List.of("log-a", "log-b", "snapshot-a", "snapshot-b")));
            long position = random.nextInt(4) * (long) Disk.BLOCK_BYTES + random.nextInt(60);
            if (!node.machine.disk().exists(path)) {
                return false;
            }
            try (DiskFile file = node.machine.disk().open(path, Disk.Mode.READ)) {
                if (position >= file.size()) {
                    return false;
                }
            }
            node.machine.flipBit(path, position, random.nextInt(8));
            return true;
        }

        /** One node comes back late, so an entry that no majority had synced may be lost. */
        private boolean cutPowerAtCommit(Node leader) {
            ByteString entry = leader.propose(0);
            boolean applied = sim.tryRunUntil(() -> leader.state.entries.contains(entry), 20);
            cluster.nodes.forEach(each -> each.machine.cutPower());
            Node late = pick(cluster.nodes);
            cluster.nodes.stream().filter(each -> !each.equals(late)).forEach(Node::start);
            work(300);
            return applied;
        }

        private boolean mayHarm(Node node) {
            return node.id > voters
                    || harmedIds.contains(node.id)
                    || (harmedIds.size() < voters / 2 && harmedIds.add(node.id));
        }

        private <T> T pick(List<T> choices) {
            return choices.get(random.nextInt(choices.size()));
        }
    }
}
