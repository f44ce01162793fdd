package dev.millrace.cli.grpc;

import static dev.millrace.cli.grpc.Stubs.record;
import static dev.millrace.cli.grpc.Stubs.values;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.v1.Append;
import dev.millrace.proto.v1.AppendResult;
import dev.millrace.proto.v1.CreateProducerIdRequest;
import dev.millrace.proto.v1.CreateProducerIdResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.ProduceStreamRequest;
import dev.millrace.proto.v1.ProduceStreamResponse;
import dev.millrace.proto.v1.RecordList;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProduceStreamTest extends OnSharedCluster {
    @Test
    void pipelinedAppendsKeepTheirOrderInEachPartition() throws Exception {
        String topic = node.createTopic();
        List<ProduceStreamRequest> requests = new ArrayList<>();
        for (int id = 0; id < 100; id++) {
            requests.add(request(
                    id,
                    append(topic, 0, batch(id + "")),
                    append(topic, 1, batch(id + "")),
                    Append.newBuilder()
                            .setTopic(topic)
                            .setPartition(2)
                            .setRecords(RecordList.newBuilder().addRecords(record(id + "")))
                            .build()));
        }
        List<AppendResult> results = exchange(node, requests);
        assertThat(results).hasSize(300).allSatisfy(result -> {
            assertThat(result.hasDone()).as(result.toString()).isTrue();
            assertThat(result.getDone().getBaseOffset()).isEqualTo(result.getRequestId());
            assertThat(result.getDone().getOffsetsList())
                    .isEqualTo(result.getIndex() == 2 ? List.of(result.getRequestId()) : List.of());
        });
        for (int partition = 0; partition < 3; partition++) {
            assertThat(values(node.fetch(topic, partition, 0).getRecordsList()))
                    .isEqualTo(
                            IntStream.range(0, 100).mapToObj(Integer::toString).toList());
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aBadAppendIsRefusedAlone(int partition) throws Exception {
        String topic = node.createTopic(Map.of("max.message.bytes", "1000")).getName();
        Batch damaged = batch("value");
        damaged.bytes().put(damaged.sizeBytes() - 2, (byte) 0);
        Append good = append(topic, partition, batch("good"));
        List<AppendResult> results = exchange(
                node,
                List.of(request(
                        1,
                        append(topic, partition, damaged),
                        append(topic, partition, batch("x".repeat(2000))),
                        good.toBuilder()
                                .setBatch(good.getBatch().substring(0, 30))
                                .build(),
                        good.toBuilder().setBatch(ByteString.EMPTY).build(),
                        good.toBuilder().clearPayload().build(),
                        good.toBuilder().setTopic("absent").build(),
                        good)));
        assertThat(results)
                .extracting(result -> result.getRefused().getReason())
                .containsExactly(
                        "CORRUPT_BATCH",
                        "BATCH_TOO_LARGE",
                        "CORRUPT_BATCH",
                        "CORRUPT_BATCH",
                        "INVALID_REQUEST",
                        "UNKNOWN_TOPIC_OR_PARTITION",
                        "");
        assertThat(values(node.fetch(topic, partition, 0).getRecordsList())).containsExactly("good");
    }

    @Test
    void anIdempotentProducersRetryIsWrittenOnce() throws Exception {
        String topic = node.createTopic();
        CreateProducerIdResponse producer = node.logs.createProducerId(CreateProducerIdRequest.getDefaultInstance());
        assertThat(node.logs.createProducerId(CreateProducerIdRequest.getDefaultInstance()))
                .isNotEqualTo(producer);
        Batch batch = batch("once");
        batch.stamp(producer.getProducerId(), (short) producer.getProducerEpoch(), 0);
        assertThat(exchange(node, List.of(request(1, append(topic, 1, batch)), request(2, append(topic, 1, batch)))))
                .hasSize(2)
                .allMatch(result -> result.hasDone() && result.getDone().getBaseOffset() == 0);
        assertThat(values(node.fetch(topic, 1, 0).getRecordsList())).containsExactly("once");
    }

    @Test
    void moreThanTheNodeHoldsAtOnceFlowsThroughAndIsReleased() throws Exception {
        String topic = node.createTopic();
        Batch large = batch("x".repeat(1_000_000));
        List<Append> appends = List.of(append(topic, 0, large), append(topic, 1, large));
        var requests = IntStream.range(0, 48)
                .mapToObj(id -> request(id, appends.get(id % 2)))
                .toList();
        assertThat(exchange(node, requests)).hasSize(48).allMatch(AppendResult::hasDone);
        assertThat(node.metric("millrace_grpc_unanswered_bytes")).isZero();
    }

    /** Sends them all, half-closes, and answers with the results in the order of the appends. */
    static List<AppendResult> exchange(Stubs node, List<ProduceStreamRequest> requests)
            throws StatusException, InterruptedException {
        BlockingClientCall<ProduceStreamRequest, ProduceStreamResponse> stream =
                LogServiceGrpc.newBlockingV2Stub(node.channel).produceStream();
        for (ProduceStreamRequest request : requests) {
            assertThat(stream.write(request)).isTrue();
        }
        stream.halfClose();
        List<AppendResult> results = new ArrayList<>();
        while (stream.hasNext()) {
            results.addAll(stream.read().getResultsList());
        }
        results.sort(Comparator.comparing(AppendResult::getRequestId).thenComparing(AppendResult::getIndex));
        return results;
    }

    static Batch batch(String value) {
        return new BatchBuilder()
                .append(1, null, ByteString.copyFromUtf8(value).toByteArray())
                .build(Codec.NONE);
    }

    static Append append(String topic, int partition, Batch batch) {
        return Append.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .setBatch(ByteString.copyFrom(batch.bytes()))
                .build();
    }

    static ProduceStreamRequest request(long id, Append... appends) {
        return ProduceStreamRequest.newBuilder()
                .setRequestId(id)
                .addAllAppends(List.of(appends))
                .build();
    }
}
