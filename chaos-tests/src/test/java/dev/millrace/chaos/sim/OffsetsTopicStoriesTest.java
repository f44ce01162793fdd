package dev.millrace.chaos.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.MemberRef;
import dev.millrace.coordinator.Offset;
import dev.millrace.metadata.CreatedTopic;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A controller of its own, whose brokers start one after another. */
@Tag("B19")
class OffsetsTopicStoriesTest {
    private final Simulation sim = new Simulation(1);
    private final Shape shape = Shape.separate(1, 3);

    @Test
    void anOffsetThatWasCommittedToTheOnlyBrokerOutlivesItOnceOthersHaveJoined() {
        start(shape.voters().get(0));
        SimulatedNode first = start(1);
        awaitReplicas(first, 1);
        CreatedTopic orders = ask(
                first,
                (service, answer) ->
                        service.admin().createTopic(NewTopic.withDefaults("orders"), false, 1_000, answer));
        Map<PartitionId, Offset> offsets = Map.of(new PartitionId(orders.id(), 0), new Offset(7, -1, ""));
        Map<PartitionId, Failure> refused = ask(
                first,
                (service, answer) -> service.routedGroups().commit("billing", MemberRef.OUTSIDER, offsets, answer));
        assertThat(refused).isEmpty();

        SimulatedNode second = start(2);
        awaitReplicas(first, 2);
        start(3);
        awaitReplicas(first, 3);
        first.machine().kill();

        Map<PartitionId, Offset> found = ask(
                second,
                (service, answer) -> service.routedGroups().fetchOffsets("billing", MemberRef.OUTSIDER, null, answer));
        assertThat(found).isEqualTo(offsets);
    }

    private SimulatedNode start(int id) {
        var node = new SimulatedNode(sim, shape, id, meters -> {});
        node.start();
        return node;
    }

    private void awaitReplicas(SimulatedNode node, int count) {
        sim.runUntil(
                () -> {
                    Topic topic = node.node().metadata().image().topic(TopicNames.OFFSETS);
                    return topic != null
                            && topic.partitions().stream()
                                    .allMatch(state -> state.isr().size() == count);
                },
                SimulatedCluster.PATIENCE_MS);
    }

    private <T> T ask(SimulatedNode node, BiConsumer<Service, Consumer<Result<T>>> call) {
        List<Result<T>> answers = new ArrayList<>();
        node.machine().loop().execute(() -> call.accept(node.service(), answers::add));
        sim.runUntil(() -> !answers.isEmpty(), SimulatedCluster.PATIENCE_MS);
        return answers.get(0).value();
    }
}
