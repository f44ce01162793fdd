package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.Registration.Standing;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.Cursor;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseBroker;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DescribingTest extends PortFixture {
    private final Client client = connect();

    @Test
    void aFencedBrokerIsNeitherListedNorNamedAsLeaderOrController() {
        topic("orders", 1, 3);
        register(3, Standing.FENCED);
        client.send(new MetadataRequestData().setTopics(null), 13);

        MetadataResponseData response = client.receive();
        assertThat(response.brokers()).extracting(MetadataResponseBroker::host).containsExactly("inside-1", "inside-2");
        assertThat(response.controllerId()).isEqualTo(1);
        var partition = response.topics().find("orders").partitions().get(0);
        assertThat(partition.errorCode()).isEqualTo(Errors.LEADER_NOT_AVAILABLE.code());
        assertThat(partition.leaderId()).isEqualTo(-1);
        assertThat(partition.offlineReplicas()).containsExactly(3);
    }

    @Test
    void anEmptyListMeansAllTopicsOnlyInVersionZero() {
        topic("orders", 1, 1);
        client.send(new MetadataRequestData(), 0);
        client.send(new MetadataRequestData(), 1);

        assertThat(client.<MetadataResponseData>receive().topics()).hasSize(1);
        assertThat(client.<MetadataResponseData>receive().topics()).isEmpty();
    }

    @Test
    void aClientThatMeansAnotherNodeIsToldToStartAgain() {
        client.send(new ApiVersionsRequestData().setClusterId("cluster").setNodeId(1), 5);
        client.send(new ApiVersionsRequestData().setClusterId("cluster").setNodeId(2), 5);

        assertThat(client.<ApiVersionsResponseData>receive().errorCode()).isZero();
        assertThat(client.<ApiVersionsResponseData>receive().errorCode()).isEqualTo(Errors.REBOOTSTRAP_REQUIRED.code());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 5, 100})
    void pagesCoverEveryPartitionOnce(int limit) {
        topic("b", 2, 1);
        topic("a", 3, 1);
        topic("c", 1, 1);
        List<String> seen = new ArrayList<>();
        Cursor cursor = null;
        do {
            client.send(
                    new DescribeTopicPartitionsRequestData()
                            .setResponsePartitionLimit(limit)
                            .setCursor(cursor),
                    0);
            DescribeTopicPartitionsResponseData page = client.receive();
            int before = seen.size();
            page.topics()
                    .forEach(topic -> topic.partitions().forEach(it -> seen.add(topic.name() + it.partitionIndex())));
            assertThat(seen.size() - before).isBetween(1, limit);
            var next = page.nextCursor();
            cursor = next == null
                    ? null
                    : new Cursor().setTopicName(next.topicName()).setPartitionIndex(next.partitionIndex());
        } while (cursor != null);

        assertThat(seen).containsExactly("a0", "a1", "a2", "b0", "b1", "c0");
    }

    @Test
    void aNewLeaderThatCannotYetListOffsetsSaysSoInTheClientsTerms() {
        topic("orders", 1, 1);
        var latest = new ListOffsetsTopic()
                .setName("orders")
                .setPartitions(List.of(new ListOffsetsPartition().setTimestamp(-1)));
        for (var expected : Map.of(4, Errors.LEADER_NOT_AVAILABLE, 5, Errors.OFFSET_NOT_AVAILABLE)
                .entrySet()) {
            client.send(new ListOffsetsRequestData().setTopics(List.of(latest)), expected.getKey());
            ListOffsetsResponseData response = client.receive();
            assertThat(response.topics().get(0).partitions().get(0).errorCode())
                    .isEqualTo(expected.getValue().code());
        }
    }
}
