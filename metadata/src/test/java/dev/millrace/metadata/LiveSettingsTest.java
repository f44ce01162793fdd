package dev.millrace.metadata;

import static dev.millrace.metadata.SimulatedCluster.PATIENCE_MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.SettingChanges.Edit;
import dev.millrace.metadata.SettingChanges.Operation;
import dev.millrace.metadata.SimulatedCluster.Node;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.Result;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes to the settings of topics, brokers and the cluster, as the controller decides them. */
class LiveSettingsTest {
    private static final String SCRUB = "log.scrub.bytes.per.second";

    private final SimulatedCluster cluster = SimulatedCluster.started(1, 3);

    @Test
    void additionsToOneListThatRaceAllCount() {
        cluster.create("orders", 1);
        String throttled = Settings.LEADER_REPLICATION_THROTTLED_REPLICAS.key();
        alter("orders", set(throttled + "=0:9")).value();

        List<Result<UUID>> results = new ArrayList<>();
        for (Node node : cluster.nodes) {
            node.admin()
                    .alterTopic(
                            "orders", edit(Operation.APPEND, throttled, "0:" + node.id), false, 9_000, results::add);
        }
        admin().alterTopic("orders", edit(Operation.SUBTRACT, throttled, "0:9"), false, 9_000, results::add);
        cluster.sim.runUntil(() -> results.size() == 4, PATIENCE_MS);

        assertThat(settingsOf("orders").get(Settings.LEADER_REPLICATION_THROTTLED_REPLICAS))
                .containsExactlyInAnyOrder("0:1", "0:2", "0:3");
    }

    @Test
    void aBrokersValueComesBeforeTheClustersAndItsFileAndOutlastsItsData() {
        Node node = cluster.node(2);
        node.file = Map.of(SCRUB, "1");
        node.start(true);
        cluster.awaitAll(Node::isReady);
        alter("cluster", set(SCRUB + "=2")).value();
        alter("broker", set(SCRUB + "=3")).value();

        for (int topic = 0; topic < 20; topic++) {
            cluster.create("until-a-snapshot-" + topic, 4);
        }
        node.machine.kill();
        node.machine.wipeDisk();
        node.start(false);
        cluster.awaitAll(Node::isReady);

        ClusterSettings settings = node.image().settings();
        assertThat(settings).isEqualTo(cluster.node(1).image().settings());
        assertThat(settings.layers(Settings.SCRUB_BYTES_PER_SECOND, 2))
                .map(layer -> layer.source() + " " + layer.value())
                .containsExactly("BROKER 3", "CLUSTER 2", "FILE 1", "DEFAULT 4194304");
        assertThat(settings.get(Settings.SCRUB_BYTES_PER_SECOND, 1)).isEqualTo(2);
    }

    @Test
    void newTopicsFollowTheClustersCountsAndShareTheirSettings() {
        alter("cluster", set("num.partitions=5;default.replication.factor=2;log.retention.ms=7"))
                .value();

        Topic first = cluster.create("first", NewTopic.DEFAULT);
        assertThat(first.partitions())
                .hasSize(5)
                .allMatch(state -> state.replicas().size() == 2);
        assertThat(first.settings().retentionMs()).isEqualTo(7);
        assertThat(cluster.create("second", 1).settings()).isSameAs(first.settings());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            orders             | min.insync.replicas=4                            | replication factor of 3
            orders             | max.compaction.lag.ms=9                          | min.compaction.lag.ms (10) is above
            orders             | remote.storage.enable=true                       | no remote storage
            orders             | num.partitions=2                                 | Unknown topic setting
            cluster            | min.compaction.lag.ms=50;max.compaction.lag.ms=40 | (50) is above
            cluster            | log.cleaner.max.compaction.lag.ms=9              | On topic 'orders'
            cluster            | remote.storage.enable=true                       | no remote storage
            cluster            | default.replication.factor=4                     | has 3 broker(s)
            cluster            | log.journal.bytes=16777216                       | restart
            cluster            | log.retention.hours=1                            | set log.retention.ms
            cluster            | log.retention.ms=1;retention.ms=2                | more than once
            broker             | log.retention.ms=1                               | the same on all brokers
            broker             | log.cleaner.threads=2                            | no counterpart here
            broker             | listeners=A://a:1                                | restart
            broker             | log.scrub.bytes.per.secnd=1                      | did you mean log.scrub.bytes.per.second
            __consumer_offsets | cleanup.policy=compact,delete                    | cleanup.policy stays compact
            __consumer_offsets | message.timestamp.type=LogAppendTime             | stays CreateTime
            __consumer_offsets | max.message.bytes=100                            | is at least 1048588
            """)
    void whatCannotHoldIsRefusedWithTheReasonAndChangesNothing(String holder, String values, String reason) {
        cluster.create("orders", 1);
        alter("orders", set("min.compaction.lag.ms=10")).value();
        MetadataImage before = cluster.controller().image();
        String harmless = holder.equals("broker") ? ";" + SCRUB + "=5" : ";segment.jitter.ms=5";

        assertThat(alter(holder, set(values + harmless)).failure().message()).contains(reason);

        cluster.sim.runFor(200);
        assertThat(cluster.controller().image()).isEqualTo(before);
    }

    @Test
    void aTopicIsNotCreatedWithSettingsThatContradictTheClusters() {
        alter("cluster", set("max.compaction.lag.ms=5")).value();

        assertThat(create("min.compaction.lag.ms=6").failure().message()).contains("(6) is above");
        assertThat(cluster.node(1).userTopics()).isEmpty();
    }

    @Test
    void noDefaultOfTheClusterReachesTheOffsetsTopic() {
        TopicSettings before = settingsOf(TopicNames.OFFSETS);

        alter(
                        "cluster",
                        set("cleanup.policy=delete;retention.ms=1;retention.bytes=1;delete.retention.ms=0"
                                + ";compression.type=gzip;max.message.bytes=1;max.decompressed.message.bytes=1"
                                + ";message.timestamp.type=LogAppendTime;message.timestamp.before.max.ms=0"
                                + ";min.compaction.lag.ms=9999999999;segment.ms=1"))
                .value();

        assertThat(settingsOf(TopicNames.OFFSETS)).isEqualTo(before);
        assertThat(before.compacts()).isTrue();
        assertThat(before.retentionMs()).isEqualTo(TopicSettings.UNLIMITED);
        assertThat(before.segmentBytes()).isEqualTo(16 << 20);
    }

    /** A repartition topic; changelogs of a windowed and of a versioned store; and a topic of Connect's. */
    @Tag("B22")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "cleanup.policy=delete;retention.ms=-1;segment.bytes=52428800;message.timestamp.type=CreateTime",
                "cleanup.policy=compact,delete;retention.ms=172800000;message.timestamp.type=CreateTime",
                "cleanup.policy=compact;min.compaction.lag.ms=86460000;message.timestamp.type=CreateTime",
                "cleanup.policy=compact;min.insync.replicas=2;segment.index.bytes=52428800;segment.ms=600000"
            })
    void whatStreamsAndConnectSendIsKeptAsSent(String values) {
        create(values).value();

        assertThat(settingsOf("made").given()).isEqualTo(pairs(values));
    }

    private ClusterAdmin admin() {
        return cluster.node(1).admin();
    }

    private TopicSettings settingsOf(String topic) {
        return cluster.node(1).image().topic(topic).settings();
    }

    private Result<CreatedTopic> create(String values) {
        var topic = new NewTopic("made", 1, NewTopic.DEFAULT, List.of(), pairs(values));
        return cluster.call(done -> admin().createTopic(topic, false, PATIENCE_MS, done));
    }

    /** Alters the cluster, broker 2, or else the topic of that name. */
    private Result<?> alter(String holder, SettingChanges changes) {
        return switch (holder) {
            case "cluster" -> cluster.<ClusterSettings>call(done -> admin().alterCluster(changes, false, 9_000, done));
            case "broker" -> cluster.<ClusterSettings>call(done -> admin().alterBroker(2, changes, false, 9_000, done));
            default -> cluster.<UUID>call(done -> admin().alterTopic(holder, changes, false, 9_000, done));
        };
    }

    private static SettingChanges edit(Operation operation, String name, String value) {
        return new SettingChanges(List.of(new Edit(name, operation, value)), false);
    }

    private static SettingChanges set(String values) {
        return new SettingChanges(pairs(values), List.of(), false);
    }

    private static Map<String, String> pairs(String values) {
        return Arrays.stream(values.split(";", -1))
                .map(pair -> pair.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    }
}
