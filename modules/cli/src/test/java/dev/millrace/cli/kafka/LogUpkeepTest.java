package dev.millrace.cli.kafka;

import static dev.millrace.cli.kafka.TestTopic.FOLLOWER;
import static dev.millrace.cli.kafka.TestTopic.LEADER;
import static dev.millrace.cli.kafka.TestTopic.batch;
import static dev.millrace.cli.kafka.TestTopic.connect;
import static dev.millrace.cli.kafka.TestTopic.startingAt;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData.DescribableLogDirTopic;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** DeleteRecords and DescribeLogDirs on the wire, in every version. */
@Timeout(60)
class LogUpkeepTest {
    private static final long[] TIMESTAMPS = {1, 2, 3, 4, 5};

    private record Deleted(Errors error, long start) {}

    private TestTopic topic;
    private Wire wire;

    @BeforeEach
    void fillATopic() throws IOException {
        topic = TestTopic.create();
        wire = connect(LEADER);
        topic.produce(wire, 13, batch(TIMESTAMPS));
    }

    @AfterEach
    void disconnect() throws IOException {
        wire.close();
    }

    @Test
    @Tag("B22")
    void deleteRecordsMovesTheStartAndNeverBack() throws IOException {
        for (short version : ApiKeys.DELETE_RECORDS.allVersions()) {
            assertThat(delete(wire, version, topic.name(), 0, version + 1))
                    .isEqualTo(new Deleted(Errors.NONE, version + 1));
            assertThat(topic.fetch(wire, 12, startingAt(version)).errorCode())
                    .isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
        }
        assertThat(delete(wire, 2, topic.name(), 0, 1)).isEqualTo(new Deleted(Errors.NONE, 3));
        assertThat(delete(wire, 2, topic.name(), 0, -1)).isEqualTo(new Deleted(Errors.NONE, 5));
        assertThat(topic.listOffset(wire, 9, -2).offset()).isEqualTo(5);
    }

    @Test
    void aRefusedDeletionDeletesNothing() throws IOException {
        assertThat(delete(wire, 2, topic.name(), 0, 6)).isEqualTo(new Deleted(Errors.OFFSET_OUT_OF_RANGE, -1));
        assertThat(delete(wire, 2, topic.name(), 0, -2).error()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
        assertThat(delete(wire, 2, topic.name(), 1, 1).error()).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(delete(wire, 2, "absent", 0, 1).error()).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        try (Wire follower = connect(FOLLOWER)) {
            assertThat(delete(follower, 2, topic.name(), 0, 1).error()).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
        }
        assertThat(topic.listOffset(wire, 9, -2).offset()).isZero();
    }

    @Test
    void aFloodOfUnknownPartitionsClosesTheConnection() throws IOException {
        var partitions = IntStream.range(0, 40_000)
                .mapToObj(index -> new DeleteRecordsPartition().setPartitionIndex(index))
                .toList();
        var flood = new DeleteRecordsTopic().setName(topic.name()).setPartitions(partitions);

        wire.send(new DeleteRecordsRequestData().setTopics(List.of(flood)), 2);

        assertThat(wire.isClosedByNode()).isTrue();
    }

    @Test
    void describeLogDirsGivesTheSizesThatWereAskedFor() throws IOException {
        var request = new DescribeLogDirsRequestData();
        request.topics().add(new DescribableLogDirTopic().setTopic("absent").setPartitions(List.of(0)));
        request.topics().add(new DescribableLogDirTopic().setTopic(topic.name()).setPartitions(List.of(0, 7)));
        for (short version : ApiKeys.DESCRIBE_LOG_DIRS.allVersions()) {
            DescribeLogDirsResult dir = describe(request, version);

            assertThat(dir.logDir())
                    .isEqualTo(TestCluster.shared().dataFolder(LEADER).toString());
            assertThat(dir.topics()).extracting(DescribeLogDirsTopic::name).containsExactly(topic.name());
            assertThat(dir.topics().get(0).partitions().get(0).partitionSize())
                    .isEqualTo(batch(TIMESTAMPS).sizeInBytes());
            assertThat(dir.usableBytes() > 0 && dir.totalBytes() > dir.usableBytes())
                    .isEqualTo(version >= 4);
        }
    }

    @Test
    void nullAsksForEveryTopicAndAnEmptyListForNone() throws IOException {
        assertThat(describe(new DescribeLogDirsRequestData().setTopics(null), 5).topics())
                .extracting(DescribeLogDirsTopic::name)
                .contains(topic.name());
        assertThat(describe(new DescribeLogDirsRequestData(), 5).topics()).isEmpty();
    }

    private DescribeLogDirsResult describe(DescribeLogDirsRequestData request, int version) throws IOException {
        return wire.call(request, version, new DescribeLogDirsResponseData())
                .results()
                .get(0);
    }

    private static Deleted delete(Wire to, int version, String name, int index, long offset) throws IOException {
        var partition = new DeleteRecordsPartition().setPartitionIndex(index).setOffset(offset);
        var request = new DeleteRecordsRequestData()
                .setTimeoutMs(30_000)
                .setTopics(List.of(new DeleteRecordsTopic().setName(name).setPartitions(List.of(partition))));
        var answer = to.call(request, version, new DeleteRecordsResponseData())
                .topics()
                .find(name)
                .partitions()
                .find(index);
        return new Deleted(Errors.forCode(answer.errorCode()), answer.lowWatermark());
    }
}
