package dev.millrace.cli.grpc;

import static dev.millrace.cli.grpc.Stubs.assertFails;
import static dev.millrace.cli.grpc.Stubs.produceRequest;
import static dev.millrace.cli.grpc.Stubs.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.DeleteTopicRequest;
import dev.millrace.proto.v1.Edge;
import dev.millrace.proto.v1.Format;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.proto.v1.Record;
import dev.millrace.proto.v1.Source;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import io.grpc.Status;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SubscribeTest extends OnSharedCluster {
    private static final String SENT_BYTES = "millrace_grpc_sent_bytes_total{method=\"Subscribe\"}";

    @Test
    void aWholeTopicIsReadFromItsStartAndThenAsItGrows() {
        String topic = node.createTopic();
        node.produce(topic, 0, "a");
        node.produce(topic, 1, "b");
        var stream = subscribe(Source.newBuilder().setTopic(topic));
        assertThat(read(stream, 2)).containsExactlyInAnyOrder("a", "b");
        for (int partition = 0; partition < 3; partition++) {
            node.produce(topic, partition, "live" + partition);
            assertThat(read(stream, 1)).containsExactly("live" + partition);
        }
    }

    @Test
    void eachSourceStartsWhereItAsks() {
        String topic = node.createTopic();
        var request = produceRequest(topic, 1);
        LongStream.of(100, 200, 300)
                .forEach(time -> request.addRecords(Record.newBuilder().setTimestampMs(time)));
        node.logs.produce(request.build());
        var source = Source.newBuilder().setTopic(topic).setPartition(1);
        assertThat(subscribe(source.setOffset(2)).next().getPartitions(0).getOffset())
                .isEqualTo(2);
        assertThat(subscribe(source.setEdge(Edge.EDGE_END))
                        .next()
                        .getPartitions(0)
                        .getOffset())
                .isEqualTo(3);
        assertThat(subscribe(source.setTimeMs(150)).next().getPartitions(0).getRecordsList())
                .extracting(Record::getOffset)
                .containsExactly(1L, 2L);
        assertThat(subscribe(source.setTimeMs(999)).next().getPartitions(0).getOffset())
                .isEqualTo(3);
    }

    @Test
    void aPartitionThatFailsIsDroppedAndTheLastEndsTheStream() {
        String topic = node.createTopic();
        var stream = subscribe(
                Source.newBuilder().setTopic(topic).setPartition(0).setOffset(5),
                Source.newBuilder().setTopic(topic).setPartition(1),
                Source.newBuilder().setTopic(topic).setPartition(7));
        Map<Integer, String> reasons = new HashMap<>();
        while (reasons.size() < 3) {
            stream.next()
                    .getPartitionsList()
                    .forEach(news ->
                            reasons.put(news.getPartition(), news.getError().getReason()));
        }
        assertThat(reasons).isEqualTo(Map.of(0, "OFFSET_OUT_OF_RANGE", 1, "", 7, "UNKNOWN_TOPIC_OR_PARTITION"));
        node.produce(topic, 1, "still");
        assertThat(read(stream, 1)).containsExactly("still");
        node.topics.deleteTopic(DeleteTopicRequest.newBuilder().setTopic(topic).build());
        assertThat(stream.next().getPartitions(0).getError().getReason()).isEqualTo("UNKNOWN_TOPIC_OR_PARTITION");
        assertFails(Status.Code.NOT_FOUND, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, stream::next);
    }

    @Test
    void badSubscriptionsAreRefused() {
        var source = Source.newBuilder().setTopic(node.createTopic());
        assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.INVALID_REQUEST,
                () -> subscribe().next());
        assertFails(
                Status.Code.INVALID_ARGUMENT,
                ErrorCode.INVALID_REQUEST,
                () -> subscribe(source, source).next());
        assertFails(
                Status.Code.NOT_FOUND,
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                () -> subscribe(source.setTopic("absent")).next());
    }

    @Test
    void oneBatchThatDecompressesPastTheClientsLimitComesInParts() throws Exception {
        String topic = node.createTopic();
        var builder = new BatchBuilder();
        IntStream.range(0, 30).forEach(i -> builder.append(1, null, new byte[300_000]));
        ProduceStreamTest.exchange(
                node,
                List.of(ProduceStreamTest.request(1, ProduceStreamTest.append(topic, 1, builder.build(Codec.ZSTD)))));
        assertThat(read(subscribe(Source.newBuilder().setTopic(topic)), 30)).hasSize(30);
    }

    @Test
    void aSubscriberThatDoesNotReadHoldsUpNobodyAndMissesNothing() throws IOException {
        String topic = node.createTopic();
        double sentBefore = node.metric(SENT_BYTES);
        var stalled = node.logs.subscribe(SubscribeRequest.newBuilder()
                .setFormat(Format.FORMAT_BATCHES)
                .addSources(Source.newBuilder().setTopic(topic))
                .build());
        var lively = subscribe(Source.newBuilder().setTopic(topic));
        for (int i = 0; i < 40; i++) {
            node.produce(topic, i % 2, "x".repeat(500_000));
            assertThat(read(lively, 1)).hasSize(1);
        }
        assertThat(node.metric(SENT_BYTES) - sentBefore - 40 * 500_000)
                .as("bytes sent to the stalled one")
                .isLessThan(6 << 20);
        long[] next = new long[3];
        while (next[0] + next[1] < 40) {
            for (PartitionRecords news : stalled.next().getPartitionsList()) {
                ByteBuffer batches = news.getBatches().asReadOnlyByteBuffer();
                for (int position = 0; position < batches.limit(); position += Batch.sizeAt(batches, position)) {
                    assertThat(Batch.at(batches, position).isIntact()).isTrue();
                    assertThat(Batch.at(batches, position).baseOffset()).isEqualTo(next[news.getPartition()]++);
                }
            }
        }
    }

    private Iterator<SubscribeResponse> subscribe(Source.Builder... sources) {
        var request = SubscribeRequest.newBuilder();
        Stream.of(sources).forEach(request::addSources);
        return node.logs.subscribe(request.build());
    }

    static List<String> read(Iterator<SubscribeResponse> stream, int count) {
        List<String> read = new ArrayList<>();
        while (read.size() < count) {
            for (PartitionRecords news : stream.next().getPartitionsList()) {
                assertThat(news.hasError()).as(news.getError().toString()).isFalse();
                read.addAll(values(news.getRecordsList()));
            }
        }
        return read;
    }
}
