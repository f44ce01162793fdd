package dev.millrace.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.cli.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSynonym;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData.TopicPartitions;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Live settings and elections, through Kafka's admin client and in every version on the wire. */
@Timeout(120)
class AlteringTest {
    private static final ConfigResource ALL_BROKERS = new ConfigResource(ConfigResource.Type.BROKER, "");
    private static final ConfigResource BROKER_2 = new ConfigResource(ConfigResource.Type.BROKER, "2");

    private static Admin admin;

    private ConfigResource topic;

    @BeforeAll
    static void connect() {
        admin = Admin.create(Map.of("bootstrap.servers", TestCluster.shared().kafkaBootstrap()));
    }

    @AfterAll
    static void disconnect() {
        admin.close();
    }

    @BeforeEach
    void createTopic() throws IOException {
        topic = new ConfigResource(ConfigResource.Type.TOPIC, TestTopic.create().name());
    }

    @Test
    void eachLayerOfASettingIsDescribedWithItsSource() throws Exception {
        alter(ALL_BROKERS, OpType.SET, "log.roll.ms", "2000");
        alter(topic, OpType.SET, "segment.ms", "1000");

        assertThat(describe(topic, "segment.ms").synonyms())
                .extracting(ConfigSynonym::name, ConfigSynonym::value, ConfigSynonym::source)
                .containsExactly(
                        tuple("segment.ms", "1000", ConfigSource.DYNAMIC_TOPIC_CONFIG),
                        tuple("log.roll.ms", "2000", ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG),
                        tuple("log.roll.ms", "604800000", ConfigSource.DEFAULT_CONFIG));
        assertThat(List.of(describe(ALL_BROKERS, "log.roll.ms"), describe(BROKER_2, "log.roll.ms")))
                .extracting(ConfigEntry::value, ConfigEntry::source, ConfigEntry::isReadOnly)
                .containsOnly(tuple("2000", ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG, false));

        alter(topic, OpType.DELETE, "segment.ms", null);
        assertThat(describe(topic, "segment.ms").value()).isEqualTo("2000");
        alter(ALL_BROKERS, OpType.DELETE, "log.roll.ms", null);
        assertThat(describe(topic, "segment.ms").source()).isEqualTo(ConfigSource.DEFAULT_CONFIG);
        assertThat(describe(ALL_BROKERS, "log.roll.ms")).isNull();
    }

    @Test
    void aBrokerCreatesTopicsOnFirstUseOnceItIsToldTo() throws Exception {
        String setting = "auto.create.topics.enable";
        String name = topic.name() + "-on-first-use";
        var request = new MetadataRequestData()
                .setAllowAutoTopicCreation(true)
                .setTopics(List.of(new MetadataRequestData.MetadataRequestTopic().setName(name)));

        alter(BROKER_2, OpType.SET, setting, "true");
        try (Wire other = TestTopic.connect(3);
                Wire altered = TestTopic.connect(2)) {
            assertThat(describe(BROKER_2, setting))
                    .extracting(ConfigEntry::source, ConfigEntry::type, ConfigEntry::isReadOnly)
                    .containsExactly(ConfigSource.DYNAMIC_BROKER_CONFIG, ConfigEntry.ConfigType.BOOLEAN, false);
            assertThat(other.call(request, 12, new MetadataResponseData()).topics())
                    .map(it -> Errors.forCode(it.errorCode()))
                    .containsExactly(Errors.UNKNOWN_TOPIC_OR_PARTITION);
            assertThat(altered.call(request, 12, new MetadataResponseData()).topics())
                    .map(it -> Errors.forCode(it.errorCode()))
                    .containsExactly(Errors.NONE);
        } finally {
            alter(BROKER_2, OpType.DELETE, setting, null);
        }
    }

    @Test
    void aListIsAddedToAndTakenFrom() throws Exception {
        alter(topic, OpType.APPEND, "cleanup.policy", "compact");
        assertThat(describe(topic, "cleanup.policy").value().split(",", -1))
                .containsExactlyInAnyOrder("delete", "compact");

        alter(topic, OpType.SUBTRACT, "cleanup.policy", "delete");
        assertThat(describe(topic, "cleanup.policy").value()).isEqualTo("compact");
    }

    @Test
    void whatCannotChangeIsRefusedWithTheReason() {
        var absent = new ConfigResource(ConfigResource.Type.TOPIC, "absent");

        assertRefused(topic, OpType.SET, "segment.ms", InvalidConfigurationException.class, "must be");
        assertRefused(
                topic, OpType.DELETE, "segmnt.ms", InvalidConfigurationException.class, "did you mean segment.ms");
        assertRefused(topic, OpType.APPEND, "segment.ms", InvalidConfigurationException.class, "not a list");
        assertRefused(absent, OpType.DELETE, "segment.ms", UnknownTopicOrPartitionException.class, "absent");
        assertRefused(ALL_BROKERS, OpType.SET, "log.dirs", InvalidRequestException.class, "restart");
        assertRefused(ALL_BROKERS, OpType.SET, "segment.ms", InvalidRequestException.class, "called log.roll.ms");
        assertRefused(BROKER_2, OpType.SET, "log.roll.ms", InvalidRequestException.class, "--entity-default");
    }

    @Test
    void everyVersionOfAlterConfigsReplacesAllOfATopicsSettings() throws Exception {
        for (short version : ApiKeys.ALTER_CONFIGS.allVersions()) {
            alter(topic, OpType.SET, "segment.ms", "1000");
            var resource = new AlterConfigsRequestData.AlterConfigsResource()
                    .setResourceType(topic.type().id())
                    .setResourceName(topic.name());
            resource.configs()
                    .add(new AlterConfigsRequestData.AlterableConfig()
                            .setName("retention.ms")
                            .setValue("7" + version));
            var request = new AlterConfigsRequestData();
            request.resources().add(resource);

            try (Wire wire = TestTopic.connect(3)) {
                assertThat(wire.call(request, version, new AlterConfigsResponseData())
                                .responses())
                        .extracting(it -> it.resourceName(), it -> Errors.forCode(it.errorCode()))
                        .containsExactly(tuple(topic.name(), Errors.NONE));
            }
            assertThat(describe(topic, "retention.ms").value()).isEqualTo("7" + version);
            assertThat(describe(topic, "segment.ms").source()).isEqualTo(ConfigSource.DEFAULT_CONFIG);
        }
    }

    @Test
    void everyVersionOfIncrementalAlterConfigsCanOnlyValidate() throws Exception {
        var resource = new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                .setResourceType(topic.type().id())
                .setResourceName(topic.name());
        resource.configs()
                .add(new IncrementalAlterConfigsRequestData.AlterableConfig()
                        .setName("retention.ms")
                        .setValue("7"));
        var request = new IncrementalAlterConfigsRequestData().setValidateOnly(true);
        request.resources().add(resource);

        try (Wire wire = TestTopic.connect(3)) {
            for (short version : ApiKeys.INCREMENTAL_ALTER_CONFIGS.allVersions()) {
                assertThat(wire.call(request, version, new IncrementalAlterConfigsResponseData())
                                .responses())
                        .map(it -> Errors.forCode(it.errorCode()))
                        .containsExactly(Errors.NONE);
            }
        }
        assertThat(describe(topic, "retention.ms").source()).isEqualTo(ConfigSource.DEFAULT_CONFIG);
    }

    @Test
    void everyVersionOfElectLeadersAnswersForEachPartitionNamed() throws IOException {
        var request = new ElectLeadersRequestData();
        request.topicPartitions()
                .add(new TopicPartitions().setTopic(topic.name()).setPartitions(List.of(0, 1)));

        try (Wire wire = TestTopic.connect(3)) {
            for (short version : ApiKeys.ELECT_LEADERS.allVersions()) {
                assertThat(wire.call(request, version, new ElectLeadersResponseData())
                                .replicaElectionResults())
                        .flatMap(it -> it.partitionResult())
                        .extracting(it -> it.partitionId(), it -> Errors.forCode(it.errorCode()))
                        .containsExactlyInAnyOrder(
                                tuple(0, Errors.ELECTION_NOT_NEEDED), tuple(1, Errors.UNKNOWN_TOPIC_OR_PARTITION));
            }
            var unknownKind = wire.call(request.setElectionType((byte) 2), 2, new ElectLeadersResponseData());
            assertThat(Errors.forCode(unknownKind.errorCode())).isEqualTo(Errors.INVALID_REQUEST);
        }
    }

    private static void alter(ConfigResource resource, OpType operation, String name, String value) throws Exception {
        admin.incrementalAlterConfigs(
                        Map.of(resource, List.of(new AlterConfigOp(new ConfigEntry(name, value), operation))))
                .all()
                .get();
    }

    private static ConfigEntry describe(ConfigResource resource, String name) throws Exception {
        return admin.describeConfigs(List.of(resource), new DescribeConfigsOptions().includeSynonyms(true))
                .all()
                .get()
                .get(resource)
                .get(name);
    }

    private static void assertRefused(
            ConfigResource resource, OpType operation, String name, Class<?> type, String words) {
        assertThatThrownBy(() -> alter(resource, operation, name, "x"))
                .cause()
                .isInstanceOf(type)
                .hasMessageContaining(words);
    }
}
