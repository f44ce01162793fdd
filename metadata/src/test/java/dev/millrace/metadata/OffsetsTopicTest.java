package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static dev.millrace.metadata.TopicNames.OFFSETS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("B19")
class OffsetsTopicTest {
    private SimulatedCluster cluster = new SimulatedCluster(1, 3);

    @Test
    void itComesWithTheLastOfTheFoundingBrokersWhateverTheDefaults() {
        cluster.giveAll(Map.of("durability", "replicated", "unclean.leader.election.enable", "true"));
        startAll();
        cluster.sim.runFor(50);

        assertThat(offsets().partitions()).hasSize(16).allMatch(p -> p.isr().size() == 3);
        assertThat(offsets().isInternal()).isTrue();
        assertThat(offsets().settings().isSynced()).isTrue();
        assertThat(offsets().settings().allowsUncleanElection()).isFalse();
        assertThat(offsets().settings().given()).containsEntry("cleanup.policy", "compact");
    }

    @Test
    void itGetsAReplicaOnEachBrokerThatJoinsLaterUpToThree() {
        cluster = new SimulatedCluster(1, 4);
        cluster.nodes.forEach(Node::startWithoutBroker);
        for (int brokers = 1; brokers <= 4; brokers++) {
            startBroker(brokers);
            int replicas = Math.min(3, brokers);
            assertThat(offsets().partitions()).allMatch(p -> p.replicas().size() == replicas);
        }

        assertThat(offsets().partitions()).allMatch(p -> p.isr().equals(List.of(1)) && p.leaderEpoch() == 2);
        assertThat(offsets().partitions().stream().collect(groupingBy(PartitionState::preferredLeader, counting())))
                .containsOnlyKeys(1, 2, 3)
                .allSatisfy((nodeId, led) -> assertThat(led).isBetween(5L, 6L));
    }

    @Test
    void aReplicationFactorThatWasAskedForIsWaitedFor() {
        cluster.giveAll(Map.of("offsets.topic.replication.factor", "2"));
        cluster.nodes.forEach(Node::startWithoutBroker);
        startBroker(1);
        assertThat(offsets()).isNull();

        startBroker(2);
        startBroker(3);
        assertThat(offsets().partitions()).allMatch(p -> p.replicas().size() == 2);
    }

    @Test
    void itDoesNotCountInThePlacementOfOtherTopics() {
        startAll();

        assertThat(cluster.create("orders", 4).partitions())
                .extracting(PartitionState::preferredLeader)
                .containsExactly(1, 2, 3, 1);
    }

    @Test
    void clientsCannotCreateGrowOrDeleteIt() {
        startAll();
        cluster.awaitAll(node -> node.image().topic(OFFSETS) != null);
        ClusterAdmin admin = cluster.node(1).admin();

        List<Result<?>> answers = List.of(
                cluster.<CreatedTopic>call(
                        done -> admin.createTopic(NewTopic.withDefaults(OFFSETS), false, PATIENCE_MS, done)),
                cluster.<UUID>call(done -> admin.growTopic(OFFSETS, 17, List.of(), false, PATIENCE_MS, done)),
                cluster.<UUID>call(done -> admin.deleteTopic(OFFSETS, PATIENCE_MS, done)),
                cluster.<String>call(done -> admin.deleteTopic(offsets().id(), PATIENCE_MS, done)));

        assertThat(answers).allSatisfy(answer -> {
            assertThat(answer.failure().code()).isEqualTo(ErrorCode.INVALID_REQUEST);
            assertThat(answer.failure().message()).contains("is internal");
        });
    }

    @Test
    void itsSettingsCanChangeUnlessThatWeakensIt() {
        startAll();
        cluster.awaitAll(node -> node.image().topic(OFFSETS) != null);

        assertThat(alter(setting("min.insync.replicas", "3")).isOk()).isTrue();
        assertThat(List.of(
                        setting("min.insync.replicas", "1"),
                        setting("durability", "replicated"),
                        setting("unclean.leader.election.enable", "true"),
                        new SettingChanges(Map.of(), Set.of(), true)))
                .map(changes -> alter(changes).failure())
                .extracting(Failure::message)
                .map(message -> message.substring(message.indexOf("its ")))
                .containsExactly(
                        "its min.insync.replicas is at least 2",
                        "its durability stays synced",
                        "its unclean.leader.election.enable stays false",
                        "its cleanup.policy stays compact");
    }

    private static SettingChanges setting(String name, String value) {
        return new SettingChanges(Map.of(name, value), Set.of(), false);
    }

    private Result<UUID> alter(SettingChanges changes) {
        return cluster.call(done -> cluster.node(1).admin().alterTopic(OFFSETS, changes, false, PATIENCE_MS, done));
    }

    private void startAll() {
        cluster.nodes.forEach(node -> node.start(true));
        cluster.awaitAll(Node::isReady);
    }

    private void startBroker(int id) {
        cluster.node(id).machine.run(() -> cluster.node(id).openSession(true));
        cluster.sim.runFor(8_000);
    }

    private Topic offsets() {
        return cluster.node(1).image().topic(OFFSETS);
    }
}
