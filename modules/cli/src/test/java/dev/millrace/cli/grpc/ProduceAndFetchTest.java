package dev.millrace.cli.grpc;

import static dev.millrace.cli.grpc.Stubs.assertFails;
import static dev.millrace.cli.grpc.Stubs.fetchRequest;
import static dev.millrace.cli.grpc.Stubs.produceRequest;
import static dev.millrace.cli.grpc.Stubs.record;
import static dev.millrace.cli.grpc.Stubs.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Acks;
import dev.millrace.proto.v1.Compression;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.EpochStart;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.proto.v1.FindOffsetsRequest;
import dev.millrace.proto.v1.Format;
import dev.millrace.proto.v1.Header;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.OffsetQuery;
import dev.millrace.proto.v1.OffsetResult;
import dev.millrace.proto.v1.Placement;
import dev.millrace.proto.v1.ProduceRequest;
import dev.millrace.proto.v1.ProduceResponse;
import dev.millrace.proto.v1.Record;
import dev.millrace.proto.v1.Topic;
import dev.millrace.records.Batch;
import dev.millrace.records.Murmur2;
import io.grpc.Status;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProduceAndFetchTest extends OnSharedCluster {
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void recordsComeBackAsTheyWentIn(int partition) {
        String topic = node.createTopic();
        Record nulls = Record.newBuilder()
                .setTimestampMs(5)
                .addHeaders(Header.newBuilder().setKey("null"))
                .build();
        Record empties = Record.newBuilder()
                .setTimestampMs(0)
                .setKey(ByteString.EMPTY)
                .setValue(ByteString.EMPTY)
                .addHeaders(Header.newBuilder().setKey("empty").setValue(ByteString.EMPTY))
                .build();
        ProduceResponse placed = node.logs.produce(produceRequest(topic, partition)
                .addRecords(nulls)
                .addRecords(empties)
                .build());
        assertThat(placed.getPlacementsList())
                .extracting(Placement::getPartition, Placement::getOffset)
                .containsExactly(tuple(partition, 0L), tuple(partition, 1L));
        FetchResponse fetched = node.fetch(topic, partition, 0);
        assertThat(fetched.getRecordsList())
                .containsExactly(
                        nulls.toBuilder().setOffset(0).build(),
                        empties.toBuilder().setOffset(1).build());
        assertThat(fetched.getNextOffset()).isEqualTo(2);
        assertThat(fetched.getHighWatermark()).isEqualTo(2);
    }

    @Test
    void keysGoByMurmur2AndTheRestStickTogether() {
        String topic = node.createTopic();
        var request = ProduceRequest.newBuilder().setTopic(topic);
        for (int i = 0; i < 20; i++) {
            request.addRecords(record("keyed" + i).toBuilder().setKey(ByteString.copyFromUtf8("key" + i)));
            request.addRecords(record("plain" + i));
        }
        List<Placement> placements = node.logs.produce(request.build()).getPlacementsList();
        for (int i = 0; i < placements.size(); i++) {
            Record sent = request.getRecords(i);
            Placement placement = placements.get(i);
            assertThat(placement.getPartition())
                    .isEqualTo(
                            sent.hasKey()
                                    ? Murmur2.partition(sent.getKey().toByteArray(), 3)
                                    : placements.get(1).getPartition());
            assertThat(node.fetch(topic, placement.getPartition(), placement.getOffset())
                            .getRecords(0)
                            .getValue())
                    .isEqualTo(sent.getValue());
        }
    }

    @ParameterizedTest
    @EnumSource(value = Compression.class, mode = EnumSource.Mode.EXCLUDE, names = "UNRECOGNIZED")
    void recordsAreSplitToFitTheTopicsLargestBatch(Compression compression) {
        String topic = node.createTopic(Map.of("max.message.bytes", "1000")).getName();
        String[] values =
                IntStream.range(0, 30).mapToObj(i -> i + "x".repeat(300)).toArray(String[]::new);
        node.logs.produce(
                produceRequest(topic, 1, values).setCompression(compression).build());
        assertThat(values(node.fetch(topic, 1, 0).getRecordsList())).containsExactly(values);
    }

    @Test
    void aRecordThatIsTooLargeRefusesTheWholeRequest() {
        String topic = node.createTopic(Map.of("max.message.bytes", "1000")).getName();
        var error = assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.BATCH_TOO_LARGE,
                () -> node.produce(topic, 0, "small", "x".repeat(2000)));
        assertThat(error.getOutcomeUnknown()).isFalse();
        assertThat(error.getMessage()).contains("max.message.bytes");
        assertThat(node.produce(topic, 0, "next").getPlacements(0).getOffset()).isZero();
    }

    @ParameterizedTest
    @EnumSource(
            value = Acks.class,
            names = {"ACKS_ALL", "ACKS_LEADER", "ACKS_NONE"})
    void aWaitingFetchGetsWhatIsProducedMeanwhile(Acks acks) throws Exception {
        String topic = node.createTopic();
        var waiting = LogServiceGrpc.newFutureStub(node.channel)
                .fetch(fetchRequest(topic, 2, 0).setMaxWaitMs(50_000).build());
        node.logs.produce(produceRequest(topic, 2, "late").setAcks(acks).build());
        assertThat(values(waiting.get().getRecordsList())).containsExactly("late");
    }

    @Test
    void aFetchStartsInsideABatchAndKeepsToItsLimits() {
        String topic = node.createTopic();
        node.produce(topic, 1, "a", "b", "c", "d");
        FetchResponse two =
                node.logs.fetch(fetchRequest(topic, 1, 1).setMaxRecords(2).build());
        assertThat(values(two.getRecordsList())).containsExactly("b", "c");
        assertThat(two.getNextOffset()).isEqualTo(3);
        assertThat(values(node.logs
                        .fetch(fetchRequest(topic, 1, 2).setMaxBytes(1).build())
                        .getRecordsList()))
                .containsExactly("c");
        assertThat(node.fetch(topic, 1, 4))
                .isEqualTo(FetchResponse.newBuilder()
                        .setNextOffset(4)
                        .setHighWatermark(4)
                        .addHistory(EpochStart.newBuilder().setOffset(4))
                        .build());
    }

    @Test
    void batchesAreGivenWhole() {
        String topic = node.createTopic();
        node.produce(topic, 1, "a", "b");
        FetchResponse fetched = node.logs.fetch(
                fetchRequest(topic, 1, 1).setFormat(Format.FORMAT_BATCHES).build());
        Batch batch = Batch.at(fetched.getBatches().asReadOnlyByteBuffer(), 0);
        assertThat(batch.isIntact()).isTrue();
        assertThat(batch.recordCount()).isEqualTo(2);
        assertThat(fetched.getNextOffset()).isEqualTo(2);
    }

    @Test
    void recordsThatGrowWhenDecompressedStayUnderTheClientsDefaultLimit() {
        String topic = node.createTopic();
        String[] values = Collections.nCopies(20, "x".repeat(300_000)).toArray(String[]::new);
        node.logs.produce(produceRequest(topic, 1, values)
                .setCompression(Compression.COMPRESSION_ZSTD)
                .build());
        FetchResponse fetched = node.fetch(topic, 1, 0);
        assertThat(fetched.getRecordsCount()).isEqualTo(3);
        assertThat(fetched.getNextOffset()).isEqualTo(3);
    }

    @Test
    void offsetsAreFoundByEdgeAndByTime() {
        String topic = node.createTopic();
        var request = produceRequest(topic, 1);
        LongStream.of(100, 200, 300)
                .forEach(time -> request.addRecords(Record.newBuilder().setTimestampMs(time)));
        node.logs.produce(request.build());
        var query = OffsetQuery.newBuilder().setTopic(topic).setPartition(1);
        List<OffsetResult> results = node.logs
                .findOffsets(FindOffsetsRequest.newBuilder()
                        .addQueries(query.setEdge(Edge.EDGE_START))
                        .addQueries(query.setEdge(Edge.EDGE_END))
                        .addQueries(query.setTimeMs(150))
                        .addQueries(query.setTimeMs(301))
                        .addQueries(query.setPartition(3))
                        .build())
                .getResultsList();
        assertThat(results)
                .extracting(
                        OffsetResult::hasOffset,
                        OffsetResult::getOffset,
                        result -> result.getError().getReason())
                .containsExactly(
                        tuple(true, 0L, ""),
                        tuple(true, 3L, ""),
                        tuple(true, 1L, ""),
                        tuple(false, 0L, ""),
                        tuple(false, 0L, "UNKNOWN_TOPIC_OR_PARTITION"));
        assertThat(results.get(2).getTimestampMs()).isEqualTo(200);
    }

    @Test
    void badRequestsGetAStatusAndAReason() {
        String topic = node.createTopic();
        assertFails(Status.Code.NOT_FOUND, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, () -> node.produce("absent", 0, "x"));
        assertFails(Status.Code.NOT_FOUND, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, () -> node.produce(topic, -1, "x"));
        assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.INVALID_TOPIC_NAME,
                () -> node.produce("é\n".repeat(50_000), 0, "x"));
        assertFails(Status.Code.INVALID_ARGUMENT, ErrorCode.INVALID_REQUEST, () -> node.produce(topic, 0));
        assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.INVALID_REQUEST,
                () -> node.logs.produce(
                        produceRequest(topic, 0, "x").setAcksValue(9).build()));
        assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.INVALID_REQUEST,
                () -> node.logs.fetch(fetchRequest(topic, 0, 0).setMaxBytes(-1).build()));
        for (int partition : List.of(0, 1)) {
            assertFails(Status.Code.OUT_OF_RANGE, ErrorCode.OFFSET_OUT_OF_RANGE, () -> node.fetch(topic, partition, 1));
            assertFails(
                    Status.Code.OUT_OF_RANGE, ErrorCode.OFFSET_OUT_OF_RANGE, () -> node.fetch(topic, partition, -1));
        }
    }

    @Test
    void aRequestOfTooManyPartsIsRefusedBeforeItIsParsed() {
        var request = produceRequest(node.createTopic(), 0)
                .addAllRecords(Collections.nCopies(250_001, Record.getDefaultInstance()));
        var error = assertFails(
                Status.Code.INVALID_ARGUMENT, ErrorCode.INVALID_REQUEST, () -> node.logs.produce(request.build()));
        assertThat(error.getMessage()).contains("split it");
    }

    @Test
    void aCompressedRequestIsRead() {
        String topic = node.createTopic();
        node.logs
                .withCompression("gzip")
                .produce(produceRequest(topic, 0, "zipped").build());
        assertThat(values(node.fetch(topic, 0, 0).getRecordsList())).containsExactly("zipped");
    }

    @Test
    void anIdGuardsAgainstATopicMadeAgain() {
        Topic first = node.createTopic(Map.of());
        String name = first.getName();
        node.logs.produce(
                produceRequest(name, 0, "old").setTopicId(first.getId()).build());
        node.topics.deleteTopic(DeleteTopicRequest.newBuilder().setTopic(name).build());
        node.topics.createTopic(CreateTopicRequest.newBuilder().setTopic(name).build());
        assertFails(
                Status.Code.NOT_FOUND,
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                () -> node.logs.produce(
                        produceRequest(name, 0, "x").setTopicId(first.getId()).build()));
        assertFails(
                Status.Code.NOT_FOUND,
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                () -> node.topics.deleteTopic(DeleteTopicRequest.newBuilder()
                        .setTopic(name)
                        .setTopicId(first.getId())
                        .build()));
        assertThat(node.fetch(name, 0, 0).getRecordsList()).isEmpty();
    }
}
