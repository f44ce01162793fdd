package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.proto.Result;
import dev.millrace.raft.QuorumStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("B14")
class CatchUpTest {
    private final SimulatedCluster cluster = SimulatedCluster.started(1, 3);

    @Test
    void aControllerThatWasDeposedWhilePausedVouchesForNobody() {
        Node deposed = cluster.controller();
        Node other = cluster.others().get(0);
        cluster.sim.isolate(deposed.machine);
        deposed.machine.pause(10 * PATIENCE_MS);
        NewTopic topic = new NewTopic("news", 1, 2, List.of(), Map.of());
        cluster.<CreatedTopic>call(done -> other.admin().createTopic(topic, false, PATIENCE_MS, done))
                .value();
        deposed.machine.resume();

        List<Boolean> outcomes = catchUp(deposed);
        Result<QuorumStatus> belief = cluster.call(done -> deposed.admin().describeQuorum(500, done));
        cluster.sim.runUntil(() -> !outcomes.isEmpty(), PATIENCE_MS);

        assertThat(belief.value().leaderId())
                .as("it still takes itself for the leader")
                .isEqualTo(deposed.id);
        assertThat(deposed.image().topic("news")).isNull();
        assertThat(outcomes).containsExactly(false);

        cluster.sim.heal();
        cluster.sim.runFor(5_000);
        List<Boolean> later = catchUp(deposed);
        cluster.sim.runUntil(() -> !later.isEmpty(), PATIENCE_MS);
        assertThat(later).containsExactly(true);
        assertThat(deposed.image().topic("news")).isNotNull();
    }

    @Test
    void aMajorityConfirmsAtOnceAndWithNoWrite() {
        cluster.others().get(0).machine.kill();
        cluster.sim.runFor(5_000);
        Node node = cluster.others().get(0);
        long end = node.image().end();

        List<Boolean> outcomes = catchUp(node);
        cluster.sim.runFor(50);

        assertThat(outcomes).containsExactly(true);
        assertThat(node.image().end()).isEqualTo(end);
    }

    private static List<Boolean> catchUp(Node node) {
        List<Boolean> outcomes = new ArrayList<>();
        node.machine.run(() -> CatchUp.await(node.machine.loop(), node.metadata.view(), node.admin(), outcomes::add));
        return outcomes;
    }
}
