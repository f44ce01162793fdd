package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.coordinator.Offset;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.ErrorCode;
import java.util.List;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Group calls that wait or fail. */
class GroupCallsTest extends PortFixture {
    private final Client client = connect();
    private final Topic orders = topic("orders", 1, 1);

    @Test
    @Tag("B19")
    void theFirstConsumerOfANewClusterWaitsUntilItsCoordinatorLeads() {
        client.send(new FindCoordinatorRequestData().setKey("billing"), 0);
        topic(TopicNames.OFFSETS, 4, -1);
        assertThat(client.hasAnswer()).isFalse();

        topic(TopicNames.OFFSETS, 4, 2);
        assertThat(client.<FindCoordinatorResponseData>receive())
                .isEqualTo(new FindCoordinatorResponseData()
                        .setNodeId(2)
                        .setHost("inside-2")
                        .setPort(9092));
        simulation.runFor(FindCoordinatorHandler.WAIT_MS_MAX);
        assertThat(client.hasAnswer()).isFalse();
    }

    @Test
    @Tag("B19")
    void aFencedBrokerIsNeverNamed() {
        register(2, Standing.FENCED);
        topic(TopicNames.OFFSETS, 4, 2);
        client.send(new FindCoordinatorRequestData().setCoordinatorKeys(List.of("a", "b")), 6);
        simulation.runFor(FindCoordinatorHandler.WAIT_MS_MAX);

        assertThat(client.<FindCoordinatorResponseData>receive().coordinators())
                .hasSize(2)
                .allMatch(it -> it.errorCode() == Errors.COORDINATOR_NOT_AVAILABLE.code() && it.nodeId() == -1);
    }

    @Test
    @Tag("B20")
    void aJoinThatWaitsKeepsItsConnectionAndItsPlaceAmongTheAnswers() {
        client.send(new JoinGroupRequestData().setMemberId("me"), 5);
        client.send(new ApiVersionsRequestData(), 0);
        simulation.runFor(2 * Traffic.MAX_IDLE_MS);
        assertThat(client.hasAnswer()).isFalse();

        groups.failOldest(ErrorCode.NOT_COORDINATOR);
        assertThat(client.<JoinGroupResponseData>receive().errorCode()).isEqualTo(Errors.NOT_COORDINATOR.code());
        assertThat(client.<ApiVersionsResponseData>receive().apiKeys()).isNotEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "TIMED_OUT, 2, COORDINATOR_NOT_AVAILABLE",
        "NOT_ENOUGH_REPLICAS, 9, COORDINATOR_NOT_AVAILABLE",
        "DISK_FULL, 9, COORDINATOR_NOT_AVAILABLE",
        "COORDINATOR_LOADING, 2, COORDINATOR_LOAD_IN_PROGRESS",
        "GROUP_NOT_EMPTY, 9, UNKNOWN_MEMBER_ID",
        "STALE_MEMBER_EPOCH, 8, ILLEGAL_GENERATION",
        "STALE_MEMBER_EPOCH, 9, STALE_MEMBER_EPOCH",
        "REBALANCE_IN_PROGRESS, 7, REBALANCE_IN_PROGRESS",
        "BATCH_TOO_LARGE, 7, INVALID_COMMIT_OFFSET_SIZE"
    })
    void aCommitFailsInWordsThatItsVersionKnows(ErrorCode cause, int version, Errors expected) {
        var topic = new OffsetCommitRequestTopic()
                .setName(orders.name())
                .setPartitions(List.of(new OffsetCommitRequestPartition()));
        client.send(new OffsetCommitRequestData().setTopics(List.of(topic)), version);
        groups.failOldest(cause);

        var answer = client.<OffsetCommitResponseData>receive().topics().get(0);
        assertThat(answer.partitions().get(0).errorCode()).isEqualTo(expected.code());
    }

    @Test
    @Tag("A42")
    void aLoadingCoordinatorIsNotTakenToHaveNoOffsets() {
        var topic = new OffsetFetchRequestTopic().setName(orders.name()).setPartitionIndexes(List.of(0));
        client.send(new OffsetFetchRequestData().setTopics(List.of(topic)), 1);
        client.send(new OffsetFetchRequestData().setTopics(List.of(topic)), 2);
        groups.failOldest(ErrorCode.COORDINATOR_LOADING);
        groups.failOldest(ErrorCode.COORDINATOR_LOADING);

        short loading = Errors.COORDINATOR_LOAD_IN_PROGRESS.code();
        var first = client.<OffsetFetchResponseData>receive().topics().get(0);
        assertThat(first.partitions().get(0).errorCode()).isEqualTo(loading);
        assertThat(client.<OffsetFetchResponseData>receive().errorCode()).isEqualTo(loading);
    }

    @ParameterizedTest
    @Tag("A43")
    @CsvSource({"refunds, 0", "orders, 1"})
    void aFetchOfOffsetsWaitsForAPartitionThatThisNodeHasYetToHearOf(String name, int index) {
        metadataLag = 1;
        askForOffset(name, index);
        assertThat(client.hasAnswer()).isFalse();

        topic(name, 2, 1);
        assertThat(offsetReceived()).isZero();
    }

    @Test
    @Tag("A43")
    void aNodeThatStaysBehindTheControllerDoesNotSayThatThereIsNoOffset() {
        metadataLag = 1;
        askForOffset("refunds", 0);
        simulation.runFor(10_000);

        assertThat(client.<OffsetFetchResponseData>receive().errorCode())
                .isEqualTo(Errors.COORDINATOR_LOAD_IN_PROGRESS.code());
    }

    @ParameterizedTest
    @CsvSource({"refunds, 0", "orders, 1", "orders, -1"})
    void aPartitionThatDoesNotExistHasNoOffset(String name, int index) {
        askForOffset(name, index);

        assertThat(offsetReceived()).isEqualTo(-1);
    }

    @Test
    void heartbeatsAndSyncsNeverSayThatTheCoordinatorIsLoading() {
        client.send(new HeartbeatRequestData(), 4);
        client.send(new SyncGroupRequestData(), 5);
        groups.failOldest(ErrorCode.COORDINATOR_LOADING);
        groups.failOldest(ErrorCode.COORDINATOR_LOADING);

        assertThat(client.<HeartbeatResponseData>receive().errorCode()).isZero();
        assertThat(client.<SyncGroupResponseData>receive().errorCode()).isEqualTo(Errors.REBALANCE_IN_PROGRESS.code());
    }

    @Test
    void textThatIsTooLongIsCutBetweenCharacters() {
        assertThat(WireText.fit("a".repeat(Short.MAX_VALUE))).hasSize(Short.MAX_VALUE);
        assertThat(WireText.fit("😀".repeat(10_000))).isEqualTo("😀".repeat(Short.MAX_VALUE / 4));
    }

    @Test
    @Tag("A43")
    void aStartThatIsOnlyAGuessHasTheClientAskAgain() {
        groups.offset = Offset.GUESSED_START;
        var topic = new OffsetFetchRequestTopic().setName("orders").setPartitionIndexes(List.of(0));

        client.send(new OffsetFetchRequestData().setTopics(List.of(topic)), 7);

        assertThat(client.<OffsetFetchResponseData>receive().errorCode())
                .isEqualTo(Errors.COORDINATOR_LOAD_IN_PROGRESS.code());
    }

    private void askForOffset(String name, int index) {
        groups.offset = new Offset(0, -1, "");
        var topic = new OffsetFetchRequestTopic().setName(name).setPartitionIndexes(List.of(index));
        client.send(new OffsetFetchRequestData().setTopics(List.of(topic)), 7);
    }

    private long offsetReceived() {
        return client.<OffsetFetchResponseData>receive()
                .topics()
                .get(0)
                .partitions()
                .get(0)
                .committedOffset();
    }
}
