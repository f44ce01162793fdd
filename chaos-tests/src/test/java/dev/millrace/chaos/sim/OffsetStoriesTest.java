package dev.millrace.chaos.sim;

import static dev.millrace.coordinator.MemberRef.OUTSIDER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Groups;
import dev.millrace.coordinator.Heartbeat;
import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Membership;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.OffsetsTopic;
import dev.millrace.metadata.NewTopic;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.sim.Simulation;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a group keeps when its coordinator goes. */
class OffsetStoriesTest {
    private static final String GROUP = "billing";

    private final SimulatedCluster cluster = new SimulatedCluster(new Simulation(1), Shape.combined(3));
    private final PartitionId orders = createOrders();
    private final PartitionId home =
            OffsetsTopic.partitionOf(GROUP, cluster.image()).value();

    @Test
    @Tag("A42")
    void aMemberCarriesOnWithItsPartitionAndOffsetUnderANewCoordinator() {
        MemberRef member = join();
        commit(member, 5);
        SimulatedNode former = cluster.leader(home);

        former.machine().cutPower();
        cluster.awaitSuccessor(former, home);

        Membership after = heartbeat(member, Set.of(orders));
        assertThat(after.epoch()).isEqualTo(member.epoch());
        assertThat(after.assignment()).isNull();
        assertThat(offsets()).isEqualTo(Map.of(orders, at(5)));
        commit(member, 6);
        cluster.verify();
    }

    @Test
    @Tag("A42")
    void anAcknowledgedCommitSurvivesAPowerCutToEveryNode() {
        MemberRef member = join();
        commit(member, 5);

        cluster.nodes().forEach(node -> node.machine().cutPower());
        cluster.healAndSettle();

        assertThat(offsets()).isEqualTo(Map.of(orders, at(5)));
        commit(member, 6);
    }

    @Test
    @Tag("A9")
    void aCoordinatorThatIsCutOffGivesOutNoOldOffset() {
        commit(OUTSIDER, 5);
        SimulatedNode former = cluster.leader(home);

        cluster.simulation().isolate(former.machine());
        cluster.awaitSuccessor(former, home);
        commit(OUTSIDER, 6);

        Result<Map<PartitionId, Offset>> stale = cluster.ask(
                former, answer -> former.service().localGroups().fetchOffsets(GROUP, OUTSIDER, null, answer));
        assertThat(stale.isOk()).isFalse();
    }

    @Test
    @Tag("A13")
    @Tag("A43")
    void aTopicThatIsMadeAgainUnderAGroupIsReadFromItsStartAlsoAfterAFailover() {
        commit(join(), 5);
        cluster.deleteTopic("orders");
        PartitionId again = createOrders();
        assertThat(cluster.produce(again).wasAcknowledged()).isTrue();
        SimulatedNode former = cluster.leader(home);

        former.machine().kill();
        cluster.awaitSuccessor(former, home);

        assertThat(offsets()).isEqualTo(Map.of(again, at(0)));
    }

    private PartitionId createOrders() {
        return cluster.createTopic(new NewTopic("orders", 1, 3, List.of(), Map.of()))
                .get(0);
    }

    private MemberRef join() {
        Membership joined = heartbeat(new MemberRef("a", null, Heartbeat.JOIN), Set.of());
        assertThat(joined.assignment()).containsExactly(orders);
        return new MemberRef("a", null, joined.epoch());
    }

    private Membership heartbeat(MemberRef member, Set<PartitionId> owned) {
        var beat = new Heartbeat(GROUP, member, "app", "host", null, -1, 60_000, List.of("orders"), "", null, owned, 0);
        return ask((groups, answer) -> groups.heartbeat(beat, answer));
    }

    private void commit(MemberRef member, long offset) {
        Map<PartitionId, Failure> refused =
                ask((groups, answer) -> groups.commit(GROUP, member, Map.of(orders, at(offset)), answer));
        assertThat(refused).isEmpty();
    }

    private Map<PartitionId, Offset> offsets() {
        return ask((groups, answer) -> groups.fetchOffsets(GROUP, OUTSIDER, null, answer));
    }

    /** Asks the coordinator once: a new one holds the call until it can serve it. */
    private <T> T ask(BiConsumer<Groups, Consumer<Result<T>>> call) {
        SimulatedNode node = cluster.leader(home);
        Result<T> result =
                cluster.ask(node, answer -> call.accept(node.service().localGroups(), answer));
        return result.value();
    }

    private static Offset at(long offset) {
        return new Offset(offset, -1, "");
    }
}
