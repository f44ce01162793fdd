package dev.millrace.raft;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.raft.SimulatedCluster.Node;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.Peers;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stories on the real driver. Times are virtual. */
class RaftQuorumTest {
    private static final long RARELY = 8 << 20;

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 5})
    void aClusterIsFoundedWithoutAnElectionTimeOut(int voters) {
        SimulatedCluster cluster = new SimulatedCluster(new Simulation(voters), voters, 1, RARELY);
        cluster.nodes.forEach(Node::start);

        cluster.sim.runUntil(() -> cluster.up().allMatch(node -> node.state.joined && node.state.leaderId == 1), 100);
        cluster.commitEverywhere(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void foundingSurvivesAPowerCutAtEveryStep(int victim) {
        for (int step = 1; step <= 48; step++) {
            SimulatedCluster cluster = new SimulatedCluster(new Simulation(step), 3, 1, RARELY);
            for (Node node : cluster.nodes) {
                node.start(node.id == victim ? step : 0);
            }
            cluster.sim.tryRunUntil(() -> !cluster.node(victim).machine.isUp(), 100);
            cluster.nodes.forEach(node -> node.machine.cutPower());
            cluster.startAllThatAreDown();
            cluster.commitEverywhere(0);
        }
    }

    @Test
    void aKilledLeaderIsReplacedWithinAHundredMilliseconds() {
        for (long seed = 0; seed < 10; seed++) {
            SimulatedCluster cluster = SimulatedCluster.running(seed, RARELY);
            for (int round = 0; round < 4; round++) {
                Node dead = cluster.awaitLeader(0);
                dead.propose(0);
                cluster.sim.runFor(round % 2);
                dead.machine.kill();

                Node successor = cluster.awaitLeader(100);

                assertThat(successor.state.formerLeaderId).isEqualTo(dead.id);
                assertThat(successor.state.silentMs).isBetween(0L, 200L);
                dead.start();
                cluster.sim.runFor(300);
            }
        }
    }

    @Test
    void afterAPowerCutToAllAMajorityElectsAsSoonAsItIsUp() {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        cluster.nodes.forEach(node -> node.machine.cutPower());
        cluster.node(2).start();
        cluster.node(3).start();

        assertThat(cluster.awaitLeader(100).state.entries).isEqualTo(cluster.history.committed);
    }

    @Test
    void aRestartedNodeReplaysWhatItKnewToBeCommittedWithoutALeader() {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        cluster.commitEverywhere(0);
        cluster.nodes.forEach(node -> node.machine.cutPower());
        cluster.node(1).start();
        cluster.sim.runFor(10);

        assertThat(cluster.node(1).state.entries).startsWith(cluster.history.committed.get(0));
    }

    @Test
    void aLeaderHandsOverAndCloses() {
        SimulatedCluster cluster = SimulatedCluster.running(1, RARELY);
        Node leader = cluster.awaitLeader(0);
        List<Integer> successors = new ArrayList<>();
        leader.quorum.transferLeadership(() -> leader.quorum.close(() -> successors.add(leader.state.leaderId)));

        cluster.sim.runUntil(() -> !successors.isEmpty(), 50);

        assertThat(successors).containsExactly(cluster.awaitLeader(50).id).doesNotContain(leader.id);
    }

    @Test
    void anEvenNumberOfVotersIsRefused() {
        Machine machine = new Simulation(1).addMachine("n1");
        Peers peers = new PeerLinks(machine.loop(), machine.network(), 1);
        RaftSettings settings = RaftSettings.defaults(1, Map.of(1, machine.address(1), 2, machine.address(2)));

        assertThatThrownBy(() -> RaftQuorum.open(
                        machine.loop(),
                        machine.disk(),
                        SimulatedCluster.FOLDER,
                        peers,
                        false,
                        settings,
                        new SimpleMeterRegistry()))
                .hasMessage("A quorum has 1, 3 or 5 voters, not 2");
    }
}
