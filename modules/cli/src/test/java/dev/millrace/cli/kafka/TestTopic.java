package dev.millrace.cli.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** A topic of one partition with three replicas, made over the wire, and the requests that use it. */
record TestTopic(String name, Uuid id) {
    static final int LEADER = 1;
    static final int FOLLOWER = 2;

    /** On the shared cluster, through a node that will not lead it. */
    static TestTopic create() throws IOException {
        var topic = new CreatableTopic().setName(newName()).setNumPartitions(-1).setReplicationFactor((short) -1);
        topic.assignments().add(new CreatableReplicaAssignment().setBrokerIds(List.of(LEADER, FOLLOWER, 3)));
        var request = new CreateTopicsRequestData();
        request.topics().add(topic);
        try (Wire wire = connect(3)) {
            var created = wire.call(request, 7, new CreateTopicsResponseData())
                    .topics()
                    .find(topic.name());
            assertThat(created.errorMessage()).isNull();
            return new TestTopic(topic.name(), created.topicId());
        }
    }

    static String newName() {
        return "kafka-" + UUID.randomUUID();
    }

    static Wire connect(int nodeId) throws IOException {
        return new Wire(TestCluster.shared().kafkaAddress(nodeId));
    }

    /** An uncompressed batch with a record for each timestamp. */
    static MemoryRecords batch(long... timestamps) {
        var records = LongStream.of(timestamps).mapToObj(time -> new SimpleRecord(time, new byte[100]));
        return MemoryRecords.withRecords(Compression.NONE, records.toArray(SimpleRecord[]::new));
    }

    ProduceRequestData produceRequest(MemoryRecords records) {
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        var partition = new PartitionProduceData().setRecords(records);
        request.topicData()
                .add(new TopicProduceData().setName(name).setTopicId(id).setPartitionData(List.of(partition)));
        return request;
    }

    PartitionProduceResponse produce(Wire wire, int version, MemoryRecords records) throws IOException {
        return only(wire.call(produceRequest(records), version, new ProduceResponseData()));
    }

    FetchRequestData fetchRequest(FetchPartition place) {
        return new FetchRequestData()
                .setMinBytes(1)
                .setTopics(
                        List.of(new FetchTopic().setTopic(name).setTopicId(id).setPartitions(List.of(place))));
    }

    PartitionData fetch(Wire wire, int version, FetchPartition place) throws IOException {
        return only(wire.call(fetchRequest(place), version, new FetchResponseData()));
    }

    static FetchPartition startingAt(long offset) {
        return new FetchPartition().setFetchOffset(offset).setPartitionMaxBytes(1 << 20);
    }

    ListOffsetsPartitionResponse listOffset(Wire wire, int version, long time) throws IOException {
        var topic = new ListOffsetsTopic()
                .setName(name)
                .setPartitions(List.of(new ListOffsetsPartition().setTimestamp(time)));
        var request = new ListOffsetsRequestData().setReplicaId(-1).setTopics(List.of(topic));
        return wire.call(request, version, new ListOffsetsResponseData())
                .topics()
                .get(0)
                .partitions()
                .get(0);
    }

    static PartitionProduceResponse only(ProduceResponseData response) {
        return response.responses().iterator().next().partitionResponses().get(0);
    }

    static PartitionData only(FetchResponseData response) {
        return response.responses().get(0).partitions().get(0);
    }

    static List<Long> offsets(PartitionData fetched) {
        List<Long> offsets = new ArrayList<>();
        ((MemoryRecords) fetched.records()).records().forEach(record -> offsets.add(record.offset()));
        return offsets;
    }
}
