package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.raft.SimulatedCluster.Node;
import dev.millrace.runtime.sim.Simulation;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Disks that are wiped, damaged, full, failing or stalled, under the real driver. Times are virtual. */
class SelfRepairTest {
    private static final long OFTEN = 100;
    private static final long RARELY = 8 << 20;

    @Test
    @Tag("A16")
    void aWipedVoterObservesCatchesUpFromASnapshotOfManyPiecesAndIsSwappedIn() {
        SimulatedCluster cluster = SimulatedCluster.running(1, 1 << 20);
        IntStream.range(0, 4).forEach(i -> cluster.commitEverywhere(1 << 20));
        Node wiped = cluster.node(3);
        wiped.wipe();
        wiped.start();
        cluster.commitEverywhere(0);
        assertThat(wiped.count("snapshots.installed")).isPositive();
        assertThat(cluster.awaitLeader(0).quorum.status().observers())
                .extracting(QuorumStatus.Member::storageId)
                .containsExactly(
                        wiped.quorum.storageId(), cluster.node(4).quorum.storageId());

        cluster.awaitWhole(1500);

        cluster.node(1).machine.kill();
        cluster.commitEverywhere(0);
    }

    @Test
    @Tag("A17")
    void everyVoterIsWipedInTurnAndTheLastVotersAreReadFromSnapshots() {
        SimulatedCluster cluster = SimulatedCluster.running(1, OFTEN);
        for (int id : List.of(1, 2, 3)) {
            cluster.node(id).wipe();
            cluster.node(id).start();
            cluster.awaitWhole(3000);
            cluster.commitEverywhere(200);
        }
        cluster.sim.runFor(100);
        cluster.nodes.forEach(node -> node.machine.cutPower());
        cluster.startAllThatAreDown();

        cluster.awaitWhole(500);
        cluster.commitEverywhere(0);
    }

    @Test
    @Tag("A16")
    @Tag("A23")
    void aVoterThatLostOnlyItsLogIsANewVoter() throws IOException {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        cluster.node(3).machine.kill();
        cluster.commitEverywhere(0);
        cluster.node(1).machine.kill();
        UUID votedWith = cluster.node(2).quorum.storageId();
        cluster.node(2).lose("log");
        cluster.node(2).start();
        cluster.node(3).start();
        cluster.sim.runFor(5000);
        assertThat(cluster.up()).noneMatch(Node::leads);

        cluster.node(1).start();
        cluster.awaitWhole(3000);
        cluster.commitEverywhere(0);
        assertThat(cluster.node(2).quorum.storageId()).isNotEqualTo(votedWith);
    }

    @Test
    @Tag("A47")
    void votersThatAllLostTheirLogsFoundNoSecondCluster() throws IOException {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        for (Node node : cluster.nodes) {
            node.lose("log");
        }
        for (int run = 0; run < 2; run++) {
            cluster.nodes.forEach(Node::start);
            cluster.sim.runFor(5000);
            assertThat(cluster.up()).hasSize(4).noneMatch(node -> node.state.joined);
        }
    }

    @Test
    @Tag("A23")
    void aLogThatIsBeyondRepairIsKeptAsEvidence() throws IOException {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        Node node = cluster.node(2);
        List.of("log-a", "log-b").forEach(name -> node.machine.flipBit(node.folder.resolve(name), 4096, 0));
        node.start();

        cluster.awaitWhole(3000);
        assertThat(node.count("files.lost")).isOne();
        assertThat(node.machine.disk().list(node.folder)).contains("log-a.damaged", "log-b.damaged");
    }

    @Test
    @Tag("A18")
    void aVoterThatLostItsSnapshotFetchesItAgainAndMeanwhileElectsNobodyWhoLacksItsEntries() throws IOException {
        SimulatedCluster cluster = SimulatedCluster.running(1, OFTEN);
        cluster.node(3).machine.kill();
        cluster.commitEverywhere(200);
        cluster.sim.runFor(100);
        cluster.node(1).machine.kill();
        cluster.node(2).lose("snapshot");
        cluster.node(2).start();
        cluster.node(3).start();
        cluster.sim.runFor(5000);
        assertThat(cluster.up()).noneMatch(Node::leads);

        cluster.node(1).start();
        cluster.commitEverywhere(0);
        cluster.node(1).machine.kill();
        cluster.commitEverywhere(0);
    }

    @Test
    @Tag("A18")
    void twoVotersThatLostTheirSnapshotsAreRepairedFromTheThird() throws IOException {
        SimulatedCluster cluster = SimulatedCluster.running(1, OFTEN);
        cluster.commitEverywhere(200);
        cluster.sim.runFor(100);
        cluster.node(1).lose("snapshot");
        cluster.node(2).lose("snapshot");
        cluster.startAllThatAreDown();

        cluster.awaitWhole(3000);
        cluster.commitEverywhere(0);
    }

    @Test
    @Tag("A23")
    void runningNodesRewriteFromMemoryWhatIsDamagedOrDeletedInBothCopies() throws IOException {
        SimulatedCluster cluster = SimulatedCluster.running(1, OFTEN);
        cluster.commitEverywhere(200);
        cluster.sim.runFor(100);
        for (Node node : cluster.nodes) {
            node.machine.files().forEach(file -> node.machine.flipBit(file, 5, 0));
        }
        cluster.node(1).machine.disk().delete(SimulatedCluster.FOLDER.resolve("log-a"));
        cluster.sim.runFor(LogWriter.SCRUB_ELECTION_TIMEOUTS * 1000L);
        cluster.nodes.forEach(node -> node.machine.cutPower());
        cluster.startAllThatAreDown();

        cluster.commitEverywhere(0);
        assertThat(cluster.nodes).allMatch(node -> node.count("copies.mended") == 4 && node.count("files.lost") == 0);
    }

    @Test
    @Tag("A25")
    void fullDisksTakeCommitsElectionsAndRestartsByUsingTheirRoomAgain() {
        SimulatedCluster cluster = SimulatedCluster.running(1, 256 << 10);
        cluster.nodes.forEach(node -> node.machine.setDiskCapacity(0));
        // The files have 32 KiB to spare. The entries fill most of the snapshot's, and their frames the log's 150
        // times.
        for (int commit = 1; commit <= 1400; commit++) {
            cluster.commitEverywhere(15);
            if (commit % 300 == 0) {
                cluster.nodes.forEach(node -> node.machine.cutPower());
                cluster.startAllThatAreDown();
            }
        }
        cluster.nodes.forEach(Node::start);
        cluster.awaitWhole(3000);
        assertThat(cluster.node(1).state.restores)
                .as("a snapshot was taken early, to make room")
                .isPositive();
    }

    @Test
    @Tag("A25")
    void anEntryThatTheReserveCannotHoldWaitsForRoom() {
        SimulatedCluster cluster = SimulatedCluster.running(1, OFTEN);
        cluster.nodes.forEach(node -> node.machine.setDiskCapacity(0));
        ByteString large = cluster.awaitLeader(0).propose(100_000);
        cluster.sim.runFor(5000);
        assertThat(cluster.up()).hasSize(4);
        assertThat(cluster.history.committed).doesNotContain(large);

        cluster.nodes.forEach(node -> node.machine.setDiskCapacity(Long.MAX_VALUE));
        cluster.commitEverywhere(0);
        assertThat(cluster.history.committed).contains(large);
    }

    @Test
    @Tag("A25")
    void aNewNodeWithoutRoomForALogWaitsForIt() {
        SimulatedCluster cluster = new SimulatedCluster(new Simulation(1), 3, 0, OFTEN);
        cluster.node(1).machine.setDiskCapacity(0);
        cluster.nodes.forEach(Node::start);
        cluster.sim.runFor(3000);
        assertThat(cluster.up()).hasSize(3).noneMatch(Node::leads);

        cluster.node(1).machine.setDiskCapacity(Long.MAX_VALUE);
        cluster.commitEverywhere(0);
    }

    @Test
    @Tag("A22")
    void aFailedSyncStopsTheNodeAndItsNextRunKeepsWhatItAcknowledges() {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        Node node = cluster.node(2);
        cluster.node(3).machine.kill();
        node.machine.failNextSync();
        ByteString entry = cluster.awaitLeader(0).propose(0);
        cluster.sim.runFor(100);
        assertThat(node.machine.stopCause()).isPresent();
        assertThat(cluster.history.committed).doesNotContain(entry);

        node.start();
        cluster.commitEverywhere(0);
        cluster.nodes.forEach(each -> each.machine.cutPower());
        node.start();
        cluster.node(3).start();
        cluster.commitEverywhere(0);
        assertThat(cluster.node(3).state.entries).contains(entry);
    }

    @Test
    void aLeaderWhoseDiskStallsHandsOverAndStillAppliesWhatIsCommitted() {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        Node stalled = cluster.awaitLeader(0);
        stalled.machine.stallDisk(60_000);
        cluster.commitEverywhere(0);

        cluster.sim.runUntil(() -> !stalled.leads(), 1300);

        cluster.commitEverywhere(0);
        assertThat(stalled.state.leaderId).isEqualTo(cluster.awaitLeader(0).id);
    }
}
