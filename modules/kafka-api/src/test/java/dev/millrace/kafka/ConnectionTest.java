package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.runtime.BrokenInvariant;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.LeaderIdAndEpoch;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectionTest extends PortFixture {
    private static final int MIB = 1 << 20;

    private final Topic orders = topic("orders", 1, 1);
    private final Client client = connect();

    @Test
    void requestsRunTogetherAndAreAnsweredInOrder() {
        client.send(produce(orders, -1, 100), 13);
        client.send(produce(orders, -1, 100), 7);
        client.send(new ApiVersionsRequestData(), 0);
        assertThat(logs.appends).hasSize(2);

        logs.appends.get(1).commitAt(11);
        assertThat(client.hasAnswer()).isFalse();

        logs.appends.get(0).commitAt(10);
        assertThat(first(client.receive()).baseOffset()).isEqualTo(10);
        assertThat(first(client.receive()).baseOffset()).isEqualTo(11);
        assertThat(client.<ApiVersionsResponseData>receive().errorCode()).isZero();
        assertThat(meters.get("millrace.kafka.requests")
                        .tag("api", "Produce")
                        .functionTimer()
                        .count())
                .isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"3, NOT_LEADER_OR_FOLLOWER", "4, KAFKA_STORAGE_ERROR", "13, KAFKA_STORAGE_ERROR"})
    void aFullDiskIsAnErrorThatTheClientKnowsAndRetries(int version, Errors expected) {
        var full = ErrorCode.DISK_FULL.because("no room");
        client.send(produce(orders, -1, 100), version);
        client.send(produce(orders, -1, 100), version);
        logs.appends.get(0).callback().accept(new AppendOutcome.Refused(full));
        logs.appends.get(1).callback().accept(new AppendOutcome.Unknown(full));

        assertThat(first(client.receive()).errorCode()).isEqualTo(expected.code());
        assertThat(first(client.receive()).errorCode()).isEqualTo(Errors.REQUEST_TIMED_OUT.code());
    }

    @Test
    void acksZeroGetsNoAnswer() {
        client.send(produce(orders, 0, 100), 9);
        client.send(new ApiVersionsRequestData(), 3);
        logs.appends.get(0).commitAt(0);

        assertThat(client.<ApiVersionsResponseData>receive().errorCode()).isZero();
        assertThat(client.hasAnswer()).isFalse();
    }

    @Test
    void aFailureUnderAcksZeroClosesTheConnection() {
        client.send(produce(orders, 0, 100), 9);
        logs.appends.get(0).callback().accept(new AppendOutcome.Refused(ErrorCode.NOT_LEADER.because("moved")));

        assertThat(client.hasAnswer()).isFalse();
        assertThat(client.channel.isOpen()).isFalse();
    }

    @Test
    void aRequestOutlivesItsConnectionUntilItsAppendsAnswer() {
        client.send(produce(orders, -1, 100), 9);
        client.close();
        assertThat(allocator.metric().usedDirectMemory()).isGreaterThan(100);

        logs.appends.get(0).commitAt(0);
        settle();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    @Test
    void tooManyRequestsPauseReadsUntilSomeAreAnswered() {
        for (int i = 0; i <= Connection.MAX_REQUESTS; i++) {
            client.send(produce(orders, 1, 10), 9);
        }
        assertThat(client.isReading()).isFalse();
        assertThat(logs.appends).hasSize(Connection.MAX_REQUESTS);

        commitAll();
        assertThat(client.isReading()).isTrue();
        assertThat(commitAll()).isEqualTo(1);
    }

    @Test
    void recordsThatWereReadBeforeTheProducerClosedAreStillAppended() {
        for (int i = 0; i < Connection.MAX_REQUESTS + 5; i++) {
            client.send(produce(orders, 0, 10), 9);
        }
        client.close();

        assertThat(commitAll() + commitAll()).isEqualTo(Connection.MAX_REQUESTS + 5);
    }

    @Test
    void aNodeFullOfAppendsHoldsBackProducersAlone() {
        for (long kept = 0; kept < Traffic.MAX_KEPT_BYTES; kept += 32 * MIB) {
            connect().send(produce(orders, -1, 32 * MIB), 9);
        }
        client.send(produce(orders, -1, 10), 9);
        Client other = connect();
        other.send(new ApiVersionsRequestData(), 0);
        assertThat(client.isReading()).isFalse();
        assertThat(other.hasAnswer()).isTrue();

        assertThat(commitAll()).isEqualTo(4);
        assertThat(client.isReading()).isTrue();
        assertThat(commitAll()).isEqualTo(1);
    }

    @Test
    void pipelinedFetchesWaitForRoomForTheirAnswers() {
        for (int i = 0; i < 10; i++) {
            client.send(new FetchRequestData().setMaxBytes(40 * MIB), 12);
        }
        assertThat(logs.readers).hasSize(4);

        logs.readers.get(0).answer();
        settle();
        assertThat(logs.readers).hasSize(5);
    }

    @Test
    void anIdleConnectionIsClosed() {
        Client busy = connect();
        simulation.runFor(Traffic.MAX_IDLE_MS - 60_000);
        busy.send(new ApiVersionsRequestData(), 0);
        assertThat(client.channel.isOpen()).isTrue();

        simulation.runFor(120_000);
        assertThat(client.channel.isOpen()).isFalse();
        assertThat(busy.channel.isOpen()).isTrue();
    }

    @Test
    void answersThatAreReadyAreSentBeforeHangingUp() {
        client.send(new ApiVersionsRequestData(), 0);
        client.send(new EndTxnRequestData(), 0);

        assertThat(client.<ApiVersionsResponseData>receive()
                        .apiKeys()
                        .find(Api.PRODUCE.key)
                        .minVersion())
                .isZero();
        assertThat(client.channel.isOpen()).isFalse();
    }

    @Test
    void aRequestThatWouldDecodeIntoTooMuchIsRefused() {
        var partitions = Collections.nCopies(RequestReader.MAX_FIELDS, 0);
        client.send(
                new FetchRequestData().setForgottenTopicsData(List.of(new ForgottenTopic().setPartitions(partitions))),
                12);

        assertThat(client.channel.isOpen()).isFalse();
        assertThat(logs.readers).isEmpty();
    }

    @Test
    void aProduceRequestThatRepeatsATopicHundredsOfTimesIsRefused() {
        var request = new ProduceRequestData().setAcks((short) 1);
        for (int i = 0; i < 2 * RequestReader.MAX_REPEATS; i++) {
            request.topicData().add(new TopicProduceData().setName("orders"));
        }
        client.send(request, 9);

        assertThat(client.channel.isOpen()).isFalse();
    }

    @Test
    void thousandsOfUnknownTopicIdsAreAnswered() {
        var topics = IntStream.range(0, 10_000) // A table that grew to hold these would take minutes.
                .mapToObj(i -> new MetadataRequestTopic().setName(null).setTopicId(new Uuid(7, i)))
                .toList();
        client.send(new MetadataRequestData().setTopics(topics), 12);

        assertThat(client.hasAnswer()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 4, 5, 7})
    void aFewRepeatedPartitionIndexesGetAnErrorAndHundredsAreRefused(int version) {
        client.send(creationWithRepeatedIndexes(3), version);
        assertThat(client.<CreateTopicsResponseData>receive().topics())
                .extracting(CreatableTopicResult::errorCode)
                .containsExactly(Errors.INVALID_REPLICA_ASSIGNMENT.code(), Errors.INVALID_REPLICA_ASSIGNMENT.code());

        client.send(creationWithRepeatedIndexes(RequestReader.MAX_REPEATS), version);
        assertThat(client.channel.isOpen()).isFalse();
    }

    private static CreateTopicsRequestData creationWithRepeatedIndexes(int partitions) {
        var request = new CreateTopicsRequestData();
        for (String name : List.of("first", "second")) {
            var topic = new CreatableTopic().setName(name).setNumPartitions(-1).setReplicationFactor((short) -1);
            topic.configs().add(new CreatableTopicConfig().setName("durability").setValue("synced"));
            for (int i = 0; i < partitions; i++) {
                topic.assignments().add(new CreatableReplicaAssignment().setBrokerIds(List.of(1)));
            }
            request.topics().add(topic);
        }
        return request;
    }

    @Test
    void anAnswerThatCannotBeWrittenClosesOnlyItsConnection() {
        // Each of these bytes decodes to a character that takes three, which no longer fit in a string.
        byte[] name = new byte[20_000];
        Arrays.fill(name, (byte) 0xFF);
        var frame = ByteBuffer.allocate(name.length + 16)
                .putShort(Api.METADATA.key)
                .putShort((short) 1)
                .putInt(1);
        client.sendFrame(frame.putShort((short) -1)
                .putInt(1)
                .putShort((short) name.length)
                .put(name)
                .flip());

        assertThat(client.channel.isOpen()).isFalse();
        assertThat(machine.isUp()).isTrue();
    }

    @Test
    void randomBodiesAreAnsweredOrHungUpOn() {
        var random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            Api api = List.of(Api.METADATA, Api.PRODUCE, Api.LIST_OFFSETS, Api.DESCRIBE_CONFIGS)
                    .get(round % 4);
            var frame = ByteBuffer.allocate(64).putShort(api.key).putShort((short) random.nextInt(api.maxVersion + 2));
            frame.putInt(round).putShort((short) -1);
            while (frame.hasRemaining()) {
                frame.put((byte) (random.nextInt(8) == 0 ? random.nextInt() : random.nextInt(3)));
            }
            Client stranger = connect();
            stranger.sendFrame(frame.flip());
            boolean mayGetNoAnswer = api == Api.PRODUCE;
            assertThat(stranger.hasAnswer() || !stranger.channel.isOpen() || mayGetNoAnswer)
                    .isTrue();
            stranger.close();
        }
        assertThat(machine.isUp()).isTrue();
    }

    @Test
    void aBrokenInvariantStopsTheNode() {
        logs.subscribeThrows = new BrokenInvariant("2 is not 3");

        assertThatThrownBy(() -> {
                    client.send(new FetchRequestData(), 12);
                    settle();
                })
                .hasStackTraceContaining("2 is not 3");
    }

    @Test
    void aRefusalNamesTheLeaderOnTheClientsListener() {
        ProduceResponseData response =
                outcome(topic("moved", 1, 2), new AppendOutcome.Refused(ErrorCode.NOT_LEADER.because("ask 2")));

        assertThat(first(response).errorCode()).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER.code());
        assertThat(first(response).currentLeader())
                .isEqualTo(new LeaderIdAndEpoch().setLeaderId(2).setLeaderEpoch(7));
        assertThat(response.nodeEndpoints().find(2).host()).isEqualTo("inside-2");
    }

    @Test
    void noLeaderIsNamedWhenUnsure() {
        register(2, Registration.Standing.FENCED);
        for (int leader : List.of(PartitionState.NO_LEADER, 1, 2)) {
            var response =
                    outcome(topic("moving", 1, leader), new AppendOutcome.Refused(ErrorCode.NOT_LEADER.because("")));
            assertThat(first(response).currentLeader().leaderId()).isEqualTo(-1);
            assertThat(response.nodeEndpoints()).isEmpty();
        }
    }

    @Test
    void anAppendThatMayStillCommitIsNotReportedAsRefused() {
        var response = outcome(orders, new AppendOutcome.Unknown(ErrorCode.NOT_LEADER.because("deposed")));

        assertThat(first(response).errorCode()).isEqualTo(Errors.REQUEST_TIMED_OUT.code());
        assertThat(meters.get("millrace.kafka.errors")
                        .tag("error", "REQUEST_TIMED_OUT")
                        .counter()
                        .count())
                .isEqualTo(1);
    }

    private ProduceResponseData outcome(Topic topic, AppendOutcome outcome) {
        client.send(produce(topic, -1, 100), 13);
        logs.appends.remove(0).callback().accept(outcome);
        return client.receive();
    }

    private int commitAll() {
        var appends = List.copyOf(logs.appends);
        logs.appends.clear();
        appends.forEach(append -> append.commitAt(0));
        settle();
        return appends.size();
    }

    private static PartitionProduceResponse first(ProduceResponseData response) {
        return response.responses().iterator().next().partitionResponses().get(0);
    }
}
