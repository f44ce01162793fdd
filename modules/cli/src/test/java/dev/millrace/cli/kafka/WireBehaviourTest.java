package dev.millrace.cli.kafka;

import static dev.millrace.cli.kafka.TestTopic.FOLLOWER;
import static dev.millrace.cli.kafka.TestTopic.LEADER;
import static dev.millrace.cli.kafka.TestTopic.batch;
import static dev.millrace.cli.kafka.TestTopic.connect;
import static dev.millrace.cli.kafka.TestTopic.offsets;
import static dev.millrace.cli.kafka.TestTopic.only;
import static dev.millrace.cli.kafka.TestTopic.startingAt;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.RequestHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The corners of the protocol that particular clients depend on, and what bad input does. */
class WireBehaviourTest {
    private TestTopic topic;
    private Wire wire;

    @BeforeEach
    void createATopic() throws IOException {
        topic = TestTopic.create();
        wire = connect(LEADER);
    }

    @AfterEach
    void disconnect() throws IOException {
        wire.close();
    }

    @Test
    void aNewerApiVersionsIsToldTheRangesAndMayTryAgain() throws IOException {
        wire.sendFrame(hex("0012 0063 00000007 ffff 00 deadbeef"));
        var refusal =
                wire.receive(new RequestHeader(ApiKeys.API_VERSIONS, (short) 0, "", 7), new ApiVersionsResponseData());
        assertThat(refusal.errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());

        short version = refusal.apiKeys().find(ApiKeys.API_VERSIONS.id).maxVersion();
        var answer = wire.call(new ApiVersionsRequestData(), version, new ApiVersionsResponseData());
        assertThat(answer.errorCode()).isZero();
        assertThat(Stream.of(ApiKeys.PRODUCE, ApiKeys.FIND_COORDINATOR, ApiKeys.INIT_PRODUCER_ID, ApiKeys.METADATA))
                .allMatch(api -> answer.apiKeys().find(api.id).minVersion() == 0);
    }

    @Test
    void spareBytesAndUnknownTagsAreIgnored() throws IOException {
        // A tag in the header; then librdkafka's way to ask for all topics, with four bytes of count in place of one.
        wire.sendFrame(hex("0003 0009 00000007 ffff 01 05 02 abcd 00000000 01 00 00 00"));

        var answer = wire.receive(new RequestHeader(ApiKeys.METADATA, (short) 9, "", 7), new MetadataResponseData());
        assertThat(answer.topics().find(topic.name()).errorCode()).isZero();
    }

    @Test
    void aProduceBehindAWaitingFetchWakesItAndIsAnsweredAfterIt() throws IOException {
        RequestHeader fetch = wire.send(topic.fetchRequest(startingAt(0)).setMaxWaitMs(60_000), 18);
        RequestHeader produce = wire.send(topic.produceRequest(batch(1)), 13);

        assertThat(offsets(only(wire.receive(fetch, new FetchResponseData())))).containsExactly(0L);
        assertThat(only(wire.receive(produce, new ProduceResponseData())).errorCode())
                .isZero();
    }

    @Test
    void moreRequestsThanMayBeInFlightAreAppendedInOrder() throws IOException {
        for (int i = 0; i < 3000; i++) {
            wire.send(topic.produceRequest(batch(i)).setAcks((short) 0), 9);
        }

        assertThat(topic.produce(wire, 9, batch(3000)).baseOffset()).isEqualTo(3000);
        assertThat(topic.listOffset(wire, 11, 2345).offset()).isEqualTo(2345);
    }

    @Test
    void theFirstBatchIsGivenWhateverTheLimits() throws IOException {
        topic.produce(wire, 13, batch(LongStream.range(0, 1000).toArray()));
        topic.produce(wire, 13, batch(1));

        var request = topic.fetchRequest(startingAt(0).setPartitionMaxBytes(10)).setMaxBytes(10);
        assertThat(offsets(only(wire.call(request, 11, new FetchResponseData()))))
                .hasSize(1000);
    }

    @Test
    void anIncrementalFetchListsOnlyNews() throws IOException {
        int session = wire.call(topic.fetchRequest(startingAt(0)).setSessionEpoch(0), 18, new FetchResponseData())
                .sessionId();
        var next = new FetchRequestData().setSessionId(session);
        assertThat(wire.call(next.setSessionEpoch(1), 18, new FetchResponseData())
                        .responses())
                .isEmpty();

        topic.produce(wire, 13, batch(1));
        assertThat(offsets(only(wire.call(next.setSessionEpoch(2), 18, new FetchResponseData()))))
                .containsExactly(0L);
    }

    @Test
    void aFollowerNamesTheLeaderAndNeverSaysOutOfRange() throws IOException {
        try (Wire follower = connect(FOLLOWER)) {
            assertThat(topic.fetch(follower, 11, startingAt(99)).errorCode())
                    .isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER.code());
            assertThat(topic.produce(follower, 13, batch(1)).currentLeader().leaderId())
                    .isEqualTo(LEADER);

            var answer = follower.call(topic.fetchRequest(startingAt(0)), 16, new FetchResponseData());
            assertThat(only(answer).currentLeader().leaderId()).isEqualTo(LEADER);
            assertThat(answer.nodeEndpoints().find(LEADER).port())
                    .isEqualTo(TestCluster.shared().kafkaAddress(LEADER).port());
        }
    }

    @Test
    void anEmptyLogStartsWhereItEnds() throws IOException {
        assertThat(topic.listOffset(wire, 11, -2).offset()).isZero();
        assertThat(topic.listOffset(wire, 11, -1).offset()).isZero();
        assertThat(topic.listOffset(wire, 11, -3).offset()).isEqualTo(-1);
    }

    @Test
    void badRecordsAreRefusedWithTheCauseAndTheConnectionGoesOn() throws IOException {
        MemoryRecords damaged = batch(1);
        damaged.buffer().put(damaged.sizeInBytes() - 2, (byte) 1);
        var oldFormat = MemoryRecords.withRecords((byte) 1, Compression.NONE, new SimpleRecord(1, new byte[100]));
        var oversized = MemoryRecords.withRecords(Compression.NONE, new SimpleRecord(1, new byte[2 << 20]));

        assertThat(refusal(topic.produceRequest(damaged))).isEqualTo(Errors.CORRUPT_MESSAGE);
        assertThat(refusal(topic.produceRequest(oldFormat))).isEqualTo(Errors.UNSUPPORTED_FOR_MESSAGE_FORMAT);
        assertThat(refusal(topic.produceRequest(oversized))).isEqualTo(Errors.MESSAGE_TOO_LARGE);
        assertThat(refusal(topic.produceRequest(null))).isEqualTo(Errors.INVALID_RECORD);
        assertThat(refusal(topic.produceRequest(MemoryRecords.EMPTY)))
                .isIn(Errors.CORRUPT_MESSAGE, Errors.INVALID_RECORD);
        assertThat(refusal(topic.produceRequest(batch(1)).setAcks((short) 2))).isEqualTo(Errors.INVALID_REQUIRED_ACKS);
        assertThat(refusal(new TestTopic("", Uuid.randomUuid()).produceRequest(batch(1))))
                .isEqualTo(Errors.UNKNOWN_TOPIC_ID);
        assertThat(topic.produce(wire, 13, batch(1)).baseOffset()).isZero();
    }

    @Test
    void absurdFetchesAreAnswered() throws IOException {
        topic.produce(wire, 13, batch(1));

        assertThat(topic.fetch(wire, 12, startingAt(-5)).errorCode()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE.code());
        assertThat(topic.fetch(wire, 12, startingAt(0).setPartition(-1)).errorCode())
                .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
        assertThat(new TestTopic("absent", topic.id())
                        .fetch(wire, 12, startingAt(0))
                        .errorCode())
                .isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
        assertThat(new TestTopic("", Uuid.randomUuid())
                        .fetch(wire, 13, startingAt(0))
                        .errorCode())
                .isEqualTo(Errors.UNKNOWN_TOPIC_ID.code());
        var negative = topic.fetchRequest(startingAt(0).setPartitionMaxBytes(-1))
                .setMaxBytes(-1)
                .setMinBytes(-1)
                .setMaxWaitMs(-1);
        assertThat(only(wire.call(negative, 12, new FetchResponseData())).highWatermark())
                .isEqualTo(1);
    }

    @Test
    void aMalformedFrameClosesOnlyItsConnection() throws IOException {
        Map<String, String> frames = Map.of(
                "a negative length", "ffffffff",
                "HTTP", "474554202f20485454502f312e310d0a0d0a",
                "no header", "00000000",
                "half a header", "00000004 0003 0001",
                "an unknown API", "0000000a 7fff 0000 00000001 ffff",
                "Produce v2", "0000000a 0000 0002 00000001 ffff",
                "a client id past the end", "0000000a 0003 0001 00000001 7fff",
                "a count that lies", "0000000e 0003 0001 00000001 ffff 7fffffff",
                "a tag that lies", "00000011 0003 0009 00000001 ffff 01 00 ffffffff07",
                "records that lie",
                        "00000025 0000 0003 00000001 ffff ffff 0001 00000000 00000001 000174 00000001 00000000 7fffffff");
        for (var frame : frames.entrySet()) {
            try (Wire stranger = connect(LEADER)) {
                stranger.sendBytes(hex(frame.getValue()).array());
                assertThat(stranger.isClosedByNode()).as(frame.getKey()).isTrue();
            }
        }

        assertThat(topic.produce(wire, 13, batch(1)).baseOffset()).isZero();
    }

    private Errors refusal(ProduceRequestData request) throws IOException {
        var answer = only(wire.call(request, 13, new ProduceResponseData()));
        assertThat(answer.errorMessage()).isNotBlank();
        assertThat(answer.baseOffset()).isEqualTo(-1);
        return Errors.forCode(answer.errorCode());
    }

    private static ByteBuffer hex(String digits) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(digits.replace(" ", "")));
    }
}
