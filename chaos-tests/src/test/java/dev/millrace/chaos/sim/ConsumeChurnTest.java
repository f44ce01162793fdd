package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Edge;
import dev.millrace.runtime.sim.Simulation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Members with nothing but generated stubs come and go at random, and so do nodes. */
class ConsumeChurnTest {
    private static final int STEPS = 80;

    private final List<StubMember> all = new ArrayList<>();
    private final Map<StubMember, SimulatedNode> staying = new LinkedHashMap<>();
    private final Set<String> written = new TreeSet<>();

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("seeds", 3));
    }

    @Tag("A41")
    @ParameterizedTest
    @MethodSource("seeds")
    void noPartitionHasTwoOwnersAndNoRecordIsSkipped(long seed) {
        var sim = new Simulation(seed);
        var cluster = new SimulatedCluster(sim, Shape.combined(3));
        List<PartitionId> orders = cluster.createTopic(new NewTopic("orders", 6, 3, List.of(), Map.of()));
        StubMember first = join(cluster.node(1));
        cluster.await("the group's start", () -> first.owned.size() == orders.size());

        for (int step = 0; step < STEPS; step++) {
            PartitionId partition = orders.get(sim.random().nextInt(orders.size()));
            if (cluster.produce(partition).lastOutcome().orElseThrow() instanceof AppendOutcome.Done done) {
                written.add(partition.index() + "@" + done.baseOffset());
            }
            churn(cluster, sim.random());
            sim.runFor(sim.random().nextInt(sim.random().nextBoolean() ? 3 : 300));
        }

        join(cluster.node(1));
        cluster.await(
                "every record to be read",
                () -> all.stream()
                        .flatMap(member -> member.records.stream())
                        .toList()
                        .containsAll(written));
        assertThat(written).hasSizeGreaterThan(STEPS / 2);
        assertThat(all).as("members that were ended").allMatch(member -> member.error == null);
    }

    private void churn(SimulatedCluster cluster, RandomGenerator random) {
        SimulatedNode node = cluster.node(1 + random.nextInt(3));
        int choice = random.nextInt(20);
        if (choice < 8) {
            join(node);
        } else if (choice < 16 && !staying.isEmpty()) {
            StubMember member = List.copyOf(staying.keySet()).get(random.nextInt(staying.size()));
            staying.remove(member);
            member.acknowledges = false;
            if (random.nextBoolean()) {
                member.cancel();
            } else {
                member.halfClose();
            }
        } else if (choice == 16) {
            staying.values().removeIf(node::equals);
            node.machine().cutPower();
            cluster.simulation().runFor(random.nextInt(3000));
            cluster.healAndSettle();
        } else if (choice == 17) {
            node.machine().pause(random.nextInt(3000));
        } else {
            cluster.simulation()
                    .resetConnections(
                            node.machine(), cluster.node(node.id() % 3 + 1).machine());
        }
    }

    private StubMember join(SimulatedNode node) {
        var member = new StubMember(node, GrpcGroups.billing().setStartAt(Edge.EDGE_END));
        member.onResponse = member.onResponse.andThen(response -> checkOwners());
        all.add(member);
        staying.put(member, node);
        return member;
    }

    private void checkOwners() {
        Set<Integer> owned = new TreeSet<>();
        for (StubMember member : staying.keySet()) {
            if (member.status == null && !member.owned.keySet().stream().allMatch(owned::add)) {
                throw new AssertionError("a partition has two owners, one of them "
                        + member.last().getMemberId());
            }
        }
    }
}
