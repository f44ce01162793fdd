package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.raft.QuorumStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Admin calls over the real quorum. All times are virtual. */
class ClusterAdminTest {
    private static final NewTopic ORDERS = NewTopic.withDefaults("orders");

    @Test
    void aChangeIsAnsweredOnlyWhenEveryLiveBrokerHasIt() {
        var cluster = SimulatedCluster.started(1, 4);
        cluster.node(4).machine.pause(500);
        Topic topic = cluster.create("orders", 3);
        assertThat(cluster.nodes)
                .allSatisfy(node -> assertThat(node.image().topic("orders")).isEqualTo(topic));

        cluster.node(4).machine.cutPower();
        cluster.create("refunds", 3);
        assertThat(cluster.controller().image().broker(4).isLive()).isFalse();
    }

    @Test
    void validatingChangesNothing() {
        var cluster = SimulatedCluster.started(1, 3);
        Result<CreatedTopic> result =
                cluster.call(done -> cluster.node(1).admin().createTopic(ORDERS, true, 1000, done));
        assertThat(result.value().replicationFactor()).isEqualTo(3);
        cluster.sim.runFor(500);
        assertThat(cluster.controller().userTopics()).isEmpty();
    }

    @Test
    void aTopicAskedForAtStartUpWaitsForTheBrokersThatAreComing() {
        var cluster = new SimulatedCluster(1, 3);
        cluster.node(1).start(true);
        cluster.node(2).start(true);
        cluster.node(3).startWithoutBroker();
        cluster.sim.runUntil(cluster.node(1)::isReady, PATIENCE_MS);
        cluster.sim.schedule(1000, () -> cluster.node(3).openSession(true));

        assertThat(cluster.create("orders", 3).partitions())
                .allSatisfy(p -> assertThat(p.isr()).hasSize(3))
                .extracting(PartitionState::leader)
                .containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    void aTopicIsRefusedRatherThanMadeThinIfABrokerNeverComes() {
        var cluster = new SimulatedCluster(1, 3);
        cluster.node(1).start(true);
        cluster.node(2).start(true);
        cluster.node(3).startWithoutBroker();
        Result<CreatedTopic> result =
                cluster.call(done -> cluster.node(1).admin().createTopic(ORDERS, false, PATIENCE_MS, done));
        assertThat(result.failure().code()).isEqualTo(ErrorCode.INVALID_REPLICATION_FACTOR);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    @Tag("A19")
    void callsTakeEffectOnceThoughTheControllerDiesBeforeItAnswers(long seed) {
        var cluster = SimulatedCluster.started(seed, 4);
        ClusterAdmin admin = cluster.node(4).admin();

        CreatedTopic created = acrossFailover(cluster, done -> admin.createTopic(ORDERS, false, PATIENCE_MS, done));
        UUID grown = acrossFailover(cluster, done -> admin.growTopic("orders", 4, List.of(), false, PATIENCE_MS, done));
        assertThat(cluster.node(4).image().topic(created.id()).partitions()).hasSize(4);
        UUID deleted = acrossFailover(cluster, done -> admin.deleteTopic("orders", PATIENCE_MS, done));

        assertThat(List.of(grown, deleted)).containsOnly(created.id());
        assertThat(cluster.node(4).userTopics()).isEmpty();
    }

    @Test
    @Tag("A19")
    void whatADeposedControllerDecidedAloneIsForgotten() {
        var cluster = SimulatedCluster.started(1, 3);
        Node deposed = cluster.controller();
        cluster.sim.isolate(deposed.machine);
        List<Result<CreatedTopic>> results = new ArrayList<>();
        deposed.admin().createTopic(ORDERS, false, 5000, results::add);
        deposed.admin().createTopic(ORDERS, false, 5000, results::add); // refused, but only on uncommitted grounds
        cluster.sim.runFor(6000);
        assertThat(results)
                .extracting(r -> r.failure().code())
                .containsExactly(ErrorCode.TIMED_OUT, ErrorCode.TIMED_OUT);

        cluster.sim.heal();
        cluster.sim.runFor(3000);
        assertThat(deposed.userTopics()).isEmpty();
        assertThat(cluster.create("orders", 1).name()).isEqualTo("orders");
    }

    @Test
    void producerIdsNeverRepeatAcrossNodesRunsAndControllers() {
        var cluster = SimulatedCluster.started(1, 3);
        List<Long> ids = new ArrayList<>();
        for (int round = 1; round <= 2; round++) {
            for (Node node : cluster.nodes) {
                for (int i = 0; i < 1200; i++) {
                    node.admin().newProducerId(PATIENCE_MS, id -> ids.add(id.value()));
                }
            }
            int expected = round * 3600;
            cluster.sim.runUntil(() -> ids.size() == expected, PATIENCE_MS);
            cluster.controller().start(false);
        }
        assertThat(ids).doesNotHaveDuplicates();
    }

    @Test
    void topicsFollowTheFilesThatNodesRestartWith() {
        var cluster = SimulatedCluster.started(1, 3);
        cluster.create("orders", 1);
        cluster.giveAll(Map.of("durability", "replicated"));
        cluster.nodes.forEach(node -> node.start(false));
        cluster.awaitAll(Node::isReady);
        assertThat(cluster.node(1).image().topic("orders").settings().isSynced())
                .isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFileMakesTopicsSyncedOnlyOnceEarlierCrashesAreKnown(boolean named) {
        var cluster = new SimulatedCluster(1, 3);
        cluster.giveAll(Map.of("durability", "replicated"));
        cluster.nodes.forEach(node -> node.start(true));
        cluster.awaitAll(Node::isReady);
        cluster.create("orders", 1);

        cluster.giveAll(named ? Map.of("durability", "synced") : Map.of());
        cluster.nodes.forEach(node -> node.start(false));
        cluster.awaitAll(node ->
                node.isReady() && node.image().topic("orders").settings().isSynced());
        assertThat(cluster.node(1).image().topic("orders").partition(0).latelyUnsynced())
                .isTrue();
    }

    @Test
    void liveSettingsOutrankTheFileAndOutliveTheirController() {
        var cluster = new SimulatedCluster(1, 4);
        cluster.giveAll(Map.of("retention.ms", "1"));
        cluster.nodes.forEach(node -> node.start(true));
        cluster.awaitAll(Node::isReady);
        cluster.create("orders", 1);
        ClusterAdmin admin = cluster.node(4).admin();

        ClusterSettings live = acrossFailover(
                cluster, done -> admin.alterCluster(set("retention.ms", " 2"), false, PATIENCE_MS, done));
        UUID id = acrossFailover(
                cluster, done -> admin.alterTopic("orders", set("retention.ms", "3"), false, PATIENCE_MS, done));
        assertThat(live.live()).isEqualTo(Map.of("retention.ms", "2"));
        assertThat(retention(cluster.node(4), id))
                .containsExactly("TOPIC 3", "CLUSTER 2", "FILE 1", "DEFAULT 604800000");

        var unset = new SettingChanges(Map.of(), Set.of("retention.ms"), false);
        var unsetAll = new SettingChanges(Map.of(), Set.of(), true);
        cluster.<UUID>call(done -> admin.alterTopic("orders", unset, false, PATIENCE_MS, done));
        cluster.<ClusterSettings>call(done -> admin.alterCluster(unsetAll, false, PATIENCE_MS, done));
        cluster.<UUID>call(done -> admin.alterTopic("orders", set("retention.ms", "4"), true, PATIENCE_MS, done));
        assertThat(cluster.nodes)
                .allSatisfy(node -> assertThat(retention(node, id)).containsExactly("FILE 1", "DEFAULT 604800000"));
    }

    @Test
    void badSettingChangesAreRefusedWithTheirCause() {
        var cluster = SimulatedCluster.started(1, 3);
        cluster.create("orders", 1);
        Function<SettingChanges, String> refusal = changes -> cluster.<UUID>call(
                        done -> cluster.node(1).admin().alterTopic("orders", changes, false, PATIENCE_MS, done))
                .failure()
                .message();

        assertThat(refusal.apply(set("retention.ms", "soon"))).contains("must be a whole number");
        assertThat(refusal.apply(new SettingChanges(Map.of(), Set.of("retension.ms"), false)))
                .contains("retention.ms");
        assertThat(refusal.apply(new SettingChanges(Map.of("flush.ms", "1"), Set.of("flush.ms"), false)))
                .contains("more than once");
    }

    @Test
    void anyNodeDescribesTheQuorumAsItsLeaderSeesIt() {
        var cluster = SimulatedCluster.started(1, 4);
        Result<QuorumStatus> status =
                cluster.call(done -> cluster.node(4).admin().describeQuorum(1000, done));
        assertThat(status.value().leaderId()).isEqualTo(cluster.controller().id);
        assertThat(status.value().voters()).hasSize(3);
        assertThat(status.value().observers())
                .extracting(QuorumStatus.Member::nodeId)
                .containsExactly(4);
    }

    private static SettingChanges set(String name, String value) {
        return new SettingChanges(Map.of(name, value), Set.of(), false);
    }

    private static List<String> retention(Node node, UUID topicId) {
        return node.image().topic(topicId).settings().layers(Settings.RETENTION_MS).stream()
                .map(layer -> layer.source() + " " + layer.value())
                .toList();
    }

    /** Kills the controller as soon as it has committed the call's entry, and starts it again afterwards. */
    private static <T> T acrossFailover(SimulatedCluster cluster, Consumer<Consumer<Result<T>>> call) {
        cluster.sim.runFor(500);
        Node controller = cluster.controller();
        long end = controller.image().end();
        Result<T> result = cluster.call(done -> {
            call.accept(done);
            cluster.sim.runUntil(() -> controller.image().end() > end, PATIENCE_MS);
            controller.machine.kill();
        });
        controller.start(false);
        cluster.awaitAll(Node::isReady);
        return result.value();
    }
}
