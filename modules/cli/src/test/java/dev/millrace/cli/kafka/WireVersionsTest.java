package dev.millrace.cli.kafka;

import static dev.millrace.cli.kafka.TestTopic.LEADER;
import static dev.millrace.cli.kafka.TestTopic.batch;
import static dev.millrace.cli.kafka.TestTopic.connect;
import static dev.millrace.cli.kafka.TestTopic.offsets;
import static dev.millrace.cli.kafka.TestTopic.startingAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.millrace.cli.TestCluster;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeQuorumResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.DescribeQuorumRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Every version of every API, read back with the reference codec. */
class WireVersionsTest {
    private static TestTopic topic;
    private static Wire wire;

    @BeforeAll
    static void fillATopic() throws IOException {
        topic = TestTopic.create();
        wire = connect(LEADER);
        topic.produce(wire, 13, batch(1000, 3000, 2000));
    }

    @AfterAll
    static void disconnect() throws IOException {
        wire.close();
    }

    @Test
    void produce() throws IOException {
        var target = TestTopic.create();
        long next = 0;
        for (short version : ApiKeys.PRODUCE.allVersions()) {
            var answer = target.produce(wire, version, batch(1));
            assertThat(List.of((long) answer.errorCode(), answer.baseOffset())).containsExactly(0L, next++);
        }
    }

    @Test
    void fetch() throws IOException {
        for (short version : ApiKeys.FETCH.allVersions()) {
            var answer = topic.fetch(wire, version, startingAt(1));
            assertThat(offsets(answer)).containsExactly(0L, 1L, 2L);
            assertThat(List.of(answer.highWatermark(), answer.lastStableOffset()))
                    .containsOnly(3L);
            assertThat(answer.preferredReadReplica()).isEqualTo(-1);
            assertThat(topic.fetch(wire, version, startingAt(3)).records()).isEqualTo(MemoryRecords.EMPTY);

            var beyond = topic.fetch(wire, version, startingAt(4));
            assertThat(beyond.errorCode()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
            assertThat(beyond.records()).isEqualTo(MemoryRecords.EMPTY);
        }
    }

    @Test
    void metadata() throws IOException {
        var request = new MetadataRequestData()
                .setTopics(Stream.of(topic.name(), "absent", "no spaces")
                        .map(name -> new MetadataRequestTopic().setName(name))
                        .toList());
        for (short version : ApiKeys.METADATA.allVersions()) {
            var answer = wire.call(request, version, new MetadataResponseData());
            assertThat(answer.brokers().stream().map(it -> it.host() + ":" + it.port()))
                    .containsExactlyInAnyOrder(
                            TestCluster.shared().kafkaBootstrap().split(",", -1));
            assertThat(answer.topics().stream().map(it -> Errors.forCode(it.errorCode())))
                    .containsExactly(Errors.NONE, Errors.UNKNOWN_TOPIC_OR_PARTITION, Errors.INVALID_TOPIC_EXCEPTION);
            var partition = answer.topics().find(topic.name()).partitions().get(0);
            assertThat(partition.leaderId()).isEqualTo(LEADER);
            assertThat(partition.replicaNodes()).containsExactly(1, 2, 3);
        }
    }

    @Test
    void metadataById() throws IOException {
        var ids = Stream.of(topic.id(), Uuid.randomUuid())
                .map(id -> new MetadataRequestTopic().setName(null).setTopicId(id));
        var answer = wire.call(new MetadataRequestData().setTopics(ids.toList()), 12, new MetadataResponseData());

        assertThat(answer.topics())
                .extracting(MetadataResponseTopic::name, it -> Errors.forCode(it.errorCode()))
                .containsExactly(tuple(topic.name(), Errors.NONE), tuple(null, Errors.UNKNOWN_TOPIC_ID));
    }

    @Test
    void listOffsets() throws IOException {
        for (short version : ApiKeys.LIST_OFFSETS.allVersions()) {
            assertThat(topic.listOffset(wire, version, -1).offset()).isEqualTo(3);
            assertThat(topic.listOffset(wire, version, -2).offset()).isZero();
            assertThat(topic.listOffset(wire, version, 1500).timestamp()).isEqualTo(3000);
            assertThat(topic.listOffset(wire, version, 3001).offset()).isEqualTo(-1);
        }
        for (var special : Map.of(-3, 1L, -4, 0L, -5, -1L, -6, -1L).entrySet()) {
            var answer = topic.listOffset(wire, 11, special.getKey());
            assertThat(List.of((long) answer.errorCode(), answer.offset())).containsExactly(0L, special.getValue());
            assertThat(topic.listOffset(wire, 6, special.getKey()).errorCode())
                    .isEqualTo(Errors.UNSUPPORTED_VERSION.code());
        }
    }

    @Test
    void everyApiGivesTheSameLeaderEpoch() throws IOException {
        var named = new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName(topic.name())));
        int epoch = wire.call(named, 13, new MetadataResponseData())
                .topics()
                .find(topic.name())
                .partitions()
                .get(0)
                .leaderEpoch();

        var stored = (MemoryRecords) topic.fetch(wire, 18, startingAt(0).setCurrentLeaderEpoch(epoch))
                .records();
        assertThat(stored.batches().iterator().next().partitionLeaderEpoch()).isEqualTo(epoch);
        assertThat(topic.listOffset(wire, 11, -1).leaderEpoch()).isEqualTo(epoch);
        var request = new OffsetForLeaderEpochRequestData();
        var partition =
                new OffsetForLeaderPartition().setCurrentLeaderEpoch(epoch).setLeaderEpoch(epoch);
        request.topics().add(new OffsetForLeaderTopic().setTopic(topic.name()).setPartitions(List.of(partition)));
        for (short version : ApiKeys.OFFSET_FOR_LEADER_EPOCH.allVersions()) {
            assertThat(wire.call(request, version, new OffsetForLeaderEpochResponseData())
                            .topics()
                            .find(topic.name())
                            .partitions())
                    .containsExactly(new EpochEndOffset().setLeaderEpoch(epoch).setEndOffset(3));
        }
    }

    @Test
    void initProducerId() throws IOException {
        Set<Long> ids = new HashSet<>();
        for (int version = 0; version <= 5; version++) {
            var request = new InitProducerIdRequestData().setTransactionalId(null);
            ids.add(wire.call(request, version, new InitProducerIdResponseData())
                    .producerId());
            assertThat(wire.call(request.setTransactionalId("t"), version, new InitProducerIdResponseData())
                            .errorCode())
                    .isEqualTo(Errors.UNSUPPORTED_VERSION.code());
        }
        assertThat(ids).hasSize(6).allMatch(id -> id >= 0);
    }

    @Test
    void findCoordinator() throws IOException {
        for (short version : ApiKeys.FIND_COORDINATOR.allVersions()) {
            var request = new FindCoordinatorRequestData();
            var answer = wire.call(
                    version < 4 ? request.setKey("g") : request.setCoordinatorKeys(List.of("g")),
                    version,
                    new FindCoordinatorResponseData());
            int nodeId =
                    version < 4 ? answer.nodeId() : answer.coordinators().get(0).nodeId();
            int port =
                    version < 4 ? answer.port() : answer.coordinators().get(0).port();
            assertThat(port).isEqualTo(TestCluster.shared().kafkaAddress(nodeId).port());
        }
    }

    @Test
    void creatingGrowingAndDeleting() throws IOException {
        for (int step = 0; step < 6; step++) {
            String name = TestTopic.newName();
            var create = new CreateTopicsRequestData();
            create.topics()
                    .add(new CreatableTopic().setName(name).setNumPartitions(1).setReplicationFactor((short) 1));
            var grow = new CreatePartitionsRequestData();
            grow.topics()
                    .add(new CreatePartitionsTopic().setName(name).setCount(2).setAssignments(null));
            var delete = step < 5
                    ? new DeleteTopicsRequestData().setTopicNames(List.of(name))
                    : new DeleteTopicsRequestData().setTopics(List.of(new DeleteTopicState().setName(name)));

            assertThat(wire.call(create, 2 + step, new CreateTopicsResponseData())
                            .topics()
                            .find(name)
                            .errorCode())
                    .isZero();
            assertThat(wire.call(grow, step % 4, new CreatePartitionsResponseData())
                            .results()
                            .get(0)
                            .errorCode())
                    .isZero();
            assertThat(wire.call(delete, 1 + step, new DeleteTopicsResponseData())
                            .responses()
                            .find(name)
                            .errorCode())
                    .isZero();
        }
    }

    @Test
    void describing() throws IOException {
        var resource = new DescribeConfigsResource()
                .setResourceType((byte) 2)
                .setResourceName(topic.name())
                .setConfigurationKeys(List.of("durability"));
        for (short version : ApiKeys.DESCRIBE_CONFIGS.allVersions()) {
            var request = new DescribeConfigsRequestData().setResources(List.of(resource));
            assertThat(wire.call(request, version, new DescribeConfigsResponseData())
                            .results()
                            .get(0)
                            .configs())
                    .extracting(DescribeConfigsResourceResult::value)
                    .containsExactly("synced");
        }
        for (short version : ApiKeys.DESCRIBE_CLUSTER.allVersions()) {
            assertThat(wire.call(new DescribeClusterRequestData(), version, new DescribeClusterResponseData())
                            .brokers())
                    .hasSize(3);
        }
        for (short version : ApiKeys.DESCRIBE_QUORUM.allVersions()) {
            var request = DescribeQuorumRequest.singletonRequest(new TopicPartition("__cluster_metadata", 0));
            assertThat(wire.call(request, version, new DescribeQuorumResponseData())
                            .topics()
                            .get(0)
                            .partitions()
                            .get(0)
                            .currentVoters())
                    .hasSize(3);
        }
    }
}
