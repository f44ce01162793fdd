package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.ClusterSettings.Values;
import dev.millrace.metadata.settings.Described;
import dev.millrace.metadata.settings.Holder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The one value that all nodes' files give. Nodes 1 to 3 are only controllers, and 4 and 5 only brokers. */
class NodeFilesTest {
    private static final String RETENTION = "retention.ms";
    private static final long YEAR_MS = 31_536_000_000L;

    private final SimulatedCluster cluster = new SimulatedCluster(1, 5);
    private final List<Node> brokers = cluster.nodes.subList(3, 5);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            retention.ms                   | 9              | 10             | 10
            retention.ms                   | -1             | 10             | -1
            retention.bytes                | -5             | 10             | -5
            retention.ms                   | soon           | 10             | 10
            cleanup.policy                 | delete         | compact        | ''
            cleanup.policy                 | delete,compact | compact        | compact
            min.insync.replicas            | 1              | 3              | 3
            min.cleanable.dirty.ratio      | 1.0E-4         | 0.25           | 0.25
            max.message.bytes              | 900            | 1000           | 1000
            durability                     | replicated     | synced         | synced
            unclean.leader.election.enable | true           | false          | false
            """)
    void theSafestValueWinsWhicheverNodeGivesIt(String key, String one, String other, String winner) {
        assertThat(Stream.of(files(Map.of(key, one), Map.of(key, other)), files(Map.of(key, other), Map.of(key, one))))
                .map(settings -> settings.layers(Holder.find(key).orElseThrow(), 1)
                        .get(0)
                        .value())
                .containsExactly(winner, winner);
    }

    @Test
    void whereNoValueIsSaferTheLowestNodeIdDecides() {
        assertThat(files(Map.of("compression.type", "lz4"), Map.of("compression.type", "zstd"))
                        .topicDefaults()
                        .file())
                .isEqualTo(Map.of("compression.type", "lz4"));
    }

    @Test
    void lagsFromDifferentFilesNeverContradictEachOther() {
        TopicSettings topic = files(Map.of("min.compaction.lag.ms", "100"), Map.of("max.compaction.lag.ms", "50"))
                .plainTopic();

        assertThat(topic.contradiction()).isEmpty();
        assertThat(topic.maxCompactionLagMs()).isEqualTo(100);
    }

    @Test
    void aBrokersFileIsInForceByTheTimeThatItSeesItsRegistration() {
        start();
        cluster.create("orders", 1);
        Node broker = cluster.node(4);
        broker.file = retention(YEAR_MS);
        broker.start(true);
        List<Long> seen = new ArrayList<>();
        broker.metadata.view().watch(change -> {
            if (broker.session.brokerEpoch() != BrokerSession.NO_EPOCH) {
                seen.add(change.after().topic("orders").settings().retentionMs());
            }
        });
        awaitBrokers();

        assertThat(seen).containsOnly(YEAR_MS);
    }

    @Test
    void aShorterRetentionWaitsForTheLastBrokerEvenOneThatIsDown() {
        brokers.forEach(broker -> broker.file = retention(YEAR_MS));
        start();
        Topic orders = cluster.create("orders", 1);

        cluster.node(5).machine.kill();
        restart(cluster.node(4), retention(5));
        failOver();
        assertThat(retentionMs()).isEqualTo(YEAR_MS);
        assertThat(Described.ofTopic(orders, cluster.node(4).image().settings()))
                .filteredOn(setting -> setting.name().equals(RETENTION))
                .map(Described::reason)
                .containsExactly("no limit, or else the highest: '5' on node 4; '31536000000' on node 5");

        restart(cluster.node(5), retention(5));
        assertThat(retentionMs()).isEqualTo(5);
    }

    @Test
    void everyControllersFileCountsWhicheverIsActive() {
        cluster.nodes.stream().limit(3).forEach(node -> node.file = retention(node.id));
        start();
        cluster.create("orders", 1);
        for (int round = 0; round < 4; round++) {
            assertThat(cluster.node(4).image().settings().brokers()).containsOnlyKeys(1, 2, 3);
            assertThat(retentionMs()).isEqualTo(3);
            failOver();
        }

        restart(cluster.node(3), Map.of());
        assertThat(retentionMs()).isEqualTo(2);
    }

    @Test
    void brokersFilesShapeNewTopicsAndTheOffsetsTopic() {
        Map<String, String> file = Map.of(
                "num.partitions", "6",
                "default.replication.factor", "1",
                "offsets.topic.num.partitions", "5",
                "offsets.topic.replication.factor", "1");
        brokers.forEach(broker -> broker.file = file);
        cluster.node(1).file = Map.of("num.partitions", "1");
        start();

        assertThat(cluster.create("orders", NewTopic.DEFAULT).partitions())
                .hasSize(6)
                .allMatch(partition -> partition.replicas().size() == 1);
        assertThat(cluster.node(4).image().topic(TopicNames.OFFSETS).partitions())
                .hasSize(5)
                .allMatch(partition -> partition.replicas().size() == 1);
    }

    private static ClusterSettings files(Map<String, String> first, Map<String, String> second) {
        return ClusterSettings.NONE
                .withBroker(1, new Values(Map.of(), first))
                .withBroker(2, new Values(Map.of(), second))
                .followingFiles();
    }

    private static Map<String, String> retention(long ms) {
        return Map.of(RETENTION, Long.toString(ms));
    }

    private long retentionMs() {
        return cluster.node(4).image().topic("orders").settings().retentionMs();
    }

    private void start() {
        for (Node node : cluster.nodes) {
            node.isBroker = brokers.contains(node);
            node.start(true);
        }
        awaitBrokers();
    }

    private void awaitBrokers() {
        cluster.sim.runUntil(() -> brokers.stream().allMatch(Node::isReady), PATIENCE_MS);
    }

    private void restart(Node node, Map<String, String> file) {
        node.file = file;
        node.start(true);
        cluster.sim.runFor(5_000);
    }

    private void failOver() {
        Node former = cluster.controller();
        former.machine.kill();
        cluster.sim.runUntil(() -> cluster.nodes.stream().anyMatch(Node::isController), PATIENCE_MS);
        restart(former, former.file);
    }
}
