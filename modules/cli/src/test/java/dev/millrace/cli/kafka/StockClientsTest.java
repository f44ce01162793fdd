package dev.millrace.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.cli.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSynonym;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka's own Java clients against real nodes. */
@Timeout(120)
class StockClientsTest {
    private static Admin admin;

    private final String name = TestTopic.newName();

    @BeforeAll
    static void connect() {
        admin = Admin.create(Map.of("bootstrap.servers", TestCluster.shared().kafkaBootstrap()));
    }

    @AfterAll
    static void disconnect() {
        admin.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "snappy", "lz4", "zstd"})
    void recordsComeBackInOrderAndAreStoredInTheirCodec(String codec) throws Exception {
        var topic = TestTopic.create();
        try (var producer = producer(TestCluster.shared(), Map.of("compression.type", codec, "batch.size", 2000));
                var consumer = consumer(TestCluster.shared(), topic.name());
                Wire wire = TestTopic.connect(TestTopic.LEADER)) {
            send(producer, topic.name(), 0, 2000);

            assertThat(take(consumer, 2000)).isEqualTo(values(0, 2000));
            var stored = (MemoryRecords)
                    topic.fetch(wire, 18, TestTopic.startingAt(0)).records();
            assertThat(stored.batches())
                    .isNotEmpty()
                    .allMatch(batch -> batch.compressionType().name.equals(codec));
        }
    }

    @Test
    void clientsCarryOnWhenTheirLeaderStops() throws Exception {
        try (var cluster = TestCluster.start(3, Map.of("auto.create.topics.enable", "true"));
                var producer = producer(cluster, Map.of());
                var consumer = consumer(cluster, name)) {
            int leader = producer.partitionsFor(name).get(0).leader().id();
            send(producer, name, 0, 100);
            assertThat(take(consumer, 100)).isEqualTo(values(0, 100));

            cluster.stopNode(leader);
            send(producer, name, 100, 200);
            assertThat(take(consumer, 100)).isEqualTo(values(100, 200));
            assertThat(consumer.partitionsFor(TestTopic.newName())).hasSize(1);
        }
    }

    @Test
    void aConsumerReadsThroughARepairWhileEveryReplicaIsDamagedSomewhere() throws Exception {
        var settings = Map.of("auto.create.topics.enable", "true", "log.scrub.bytes.per.second", "0");
        try (var cluster = TestCluster.start(3, settings)) {
            try (var producer = producer(cluster, Map.of("batch.size", 500))) {
                send(producer, name, 0, 2000);
            }
            cluster.stopNode(1, 2, 3);
            byte[] intact = Files.readAllBytes(segment(cluster, 1));
            for (int id : cluster.ids()) {
                byte[] bytes = Files.readAllBytes(segment(cluster, id));
                bytes[id * 5_000] ^= 1;
                Files.write(segment(cluster, id), bytes);
            }
            cluster.startNode(1, 2, 3);

            try (var consumer = consumer(cluster, name)) {
                assertThat(take(consumer, 2000)).isEqualTo(values(0, 2000));
                int leader = consumer.partitionsFor(name).get(0).leader().id();
                assertThat(Files.readAllBytes(segment(cluster, leader))[leader * 5_000])
                        .isEqualTo(intact[leader * 5_000]);
            }
        }
    }

    private static Path segment(TestCluster cluster, int id) throws IOException {
        try (Stream<Path> files = Files.walk(cluster.dataFolder(id))) {
            return files.filter(file -> file.getFileName().toString().matches("0+-\\d+\\.log"))
                    .findFirst()
                    .orElseThrow();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aGroupReadsOnFromItsCommit(String protocol) throws Exception {
        var topic = TestTopic.create();
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                TestCluster.shared().kafkaBootstrap(),
                "group.id",
                name,
                "group.protocol",
                protocol,
                "auto.offset.reset",
                "earliest",
                "fetch.max.wait.ms",
                50);
        for (int from : List.of(0, 5)) {
            try (var producer = producer(TestCluster.shared(), Map.of());
                    var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
                send(producer, topic.name(), from, from + 5);
                consumer.subscribe(List.of(topic.name()));
                assertThat(take(consumer, 5)).isEqualTo(values(from, from + 5));
                consumer.commitSync();
            }
        }
    }

    @Test
    void aGroupHasItsCoordinatorsSettings() throws Exception {
        var group = new ConfigResource(ConfigResource.Type.GROUP, name);
        var described = admin.describeConfigs(List.of(group)).all().get().get(group);

        assertThat(described.get("consumer.session.timeout.ms").value()).isEqualTo("45000");
    }

    @Test
    void aTransactionalProducerIsToldWhyItCannotStart() {
        try (var producer = producer(TestCluster.shared(), Map.of("transactional.id", "t"))) {
            assertThatThrownBy(producer::initTransactions).hasStackTraceContaining("no transaction coordinator");
        }
    }

    @Test
    void theOffsetsTopicIsInternalAndTakesNoRecordsFromClients() throws Exception {
        String offsets = "__consumer_offsets";
        assertThat(admin.listTopics().names().get()).doesNotContain(offsets);
        assertThat(admin.describeTopics(List.of(offsets))
                        .allTopicNames()
                        .get()
                        .get(offsets)
                        .isInternal())
                .isTrue();
        try (var producer = producer(TestCluster.shared(), Map.of())) {
            assertThatThrownBy(() ->
                            producer.send(new ProducerRecord<>(offsets, "x")).get())
                    .hasCauseInstanceOf(InvalidTopicException.class);
        }
    }

    @Test
    void aTopicIsDescribedAcrossPagesAndDeletedById() throws Exception {
        Uuid id = admin.createTopics(List.of(new NewTopic(name, 5, (short) 3)))
                .topicId(name)
                .get();

        var inPages = new DescribeTopicsOptions().partitionSizeLimitPerResponse(2);
        var topic = admin.describeTopics(List.of(name), inPages)
                .allTopicNames()
                .get()
                .get(name);
        assertThat(topic.topicId()).isEqualTo(id);
        assertThat(topic.partitions())
                .hasSize(5)
                .allMatch(partition -> partition.isr().size() == 3);
        assertThat(admin.listPartitionReassignments().reassignments().get()).isEmpty();

        var byId = TopicCollection.ofTopicIds(List.of(id));
        admin.deleteTopics(byId).all().get();
        assertThatThrownBy(admin.deleteTopics(byId).all()::get).hasCauseInstanceOf(UnknownTopicIdException.class);
    }

    @Test
    void mistakenAndMerelyValidatedTopicsAreNotCreated() throws Exception {
        var gap = new NewTopic(name, Map.of(0, List.of(1), 2, List.of(2)));
        var noValue = new NewTopic(name, 1, (short) 1).configs(Collections.singletonMap("retention.ms", null));
        assertThatThrownBy(admin.createTopics(List.of(gap)).all()::get)
                .hasCauseInstanceOf(InvalidReplicaAssignmentException.class);
        assertThatThrownBy(admin.createTopics(List.of(noValue)).all()::get)
                .hasCauseInstanceOf(InvalidConfigurationException.class);

        var withDefaults = new NewTopic(name, Optional.empty(), Optional.empty());
        var validated = admin.createTopics(List.of(withDefaults), new CreateTopicsOptions().validateOnly(true));
        assertThat(validated.replicationFactor(name).get()).isEqualTo(3);
        assertThat(admin.listTopics().names().get()).doesNotContain(name);
    }

    @Test
    void settingsHaveSourcesTypesAndSynonyms() throws Exception {
        admin.createTopics(List.of(new NewTopic(name, 1, (short) 3).configs(Map.of("retention.ms", "5000"))))
                .all()
                .get();
        var topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
        var broker = new ConfigResource(ConfigResource.Type.BROKER, "2");

        var described = admin.describeConfigs(
                        List.of(topic, broker), new DescribeConfigsOptions().includeSynonyms(true))
                .all()
                .get();
        ConfigEntry retention = described.get(topic).get("retention.ms");
        assertThat(retention.type()).isEqualTo(ConfigEntry.ConfigType.LONG);
        assertThat(retention.synonyms())
                .extracting(ConfigSynonym::name, ConfigSynonym::value, ConfigSynonym::source)
                .containsExactly(
                        tuple("retention.ms", "5000", ConfigSource.DYNAMIC_TOPIC_CONFIG),
                        tuple("log.retention.ms", "604800000", ConfigSource.DEFAULT_CONFIG));
        assertThat(described.get(topic).get("min.insync.replicas").isDefault()).isTrue();
        assertThat(described.get(broker).get("node.id"))
                .extracting(ConfigEntry::value, ConfigEntry::source)
                .containsExactly("2", ConfigSource.STATIC_BROKER_CONFIG);
        assertThat(described.get(broker).get("node.id").type()).isEqualTo(ConfigEntry.ConfigType.INT);
        assertThat(described.get(broker).entries()).noneMatch(entry -> entry.type() == ConfigEntry.ConfigType.UNKNOWN);
    }

    @Test
    void theClusterAndItsQuorumAreDescribed() throws Exception {
        var cluster = admin.describeCluster();
        var quorum = admin.describeMetadataQuorum().quorumInfo().get();

        assertThat(cluster.clusterId().get()).isNotEmpty();
        assertThat(cluster.nodes().get())
                .hasSize(3)
                .contains(cluster.controller().get());
        assertThat(quorum.nodes()).containsOnlyKeys(1, 2, 3).containsKey(quorum.leaderId());
    }

    private static KafkaProducer<String, String> producer(TestCluster cluster, Map<String, Object> given) {
        Map<String, Object> settings = new HashMap<>(given);
        settings.put("bootstrap.servers", cluster.kafkaBootstrap());
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private static KafkaConsumer<String, String> consumer(TestCluster cluster, String topic) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                cluster.kafkaBootstrap(),
                "auto.offset.reset",
                "earliest",
                "fetch.max.wait.ms",
                50);
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.assign(List.of(new TopicPartition(topic, 0)));
        return consumer;
    }

    private static void send(KafkaProducer<String, String> producer, String topic, int start, int end)
            throws Exception {
        var acks = values(start, end).stream()
                .map(value -> producer.send(new ProducerRecord<>(topic, value)))
                .toList();
        for (var ack : acks) {
            ack.get();
        }
    }

    private static List<String> take(KafkaConsumer<String, String> consumer, int count) {
        List<String> values = new ArrayList<>();
        while (values.size() < count) {
            consumer.poll(Duration.ofSeconds(1)).forEach(record -> values.add(record.value()));
        }
        return values;
    }

    private static List<String> values(int start, int end) {
        return IntStream.range(start, end).mapToObj(number -> "value " + number).toList();
    }
}
