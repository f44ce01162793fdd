package dev.millrace.cli.grpc;

import static dev.millrace.cli.grpc.ProduceStreamTest.append;
import static dev.millrace.cli.grpc.ProduceStreamTest.batch;
import static dev.millrace.cli.grpc.ProduceStreamTest.exchange;
import static dev.millrace.cli.grpc.ProduceStreamTest.request;
import static dev.millrace.cli.grpc.Stubs.assertFails;
import static dev.millrace.cli.grpc.Stubs.fetchRequest;
import static dev.millrace.cli.grpc.Stubs.values;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.GetMetadataRequest;
import dev.millrace.proto.v1.Source;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.WatchMetadataRequest;
import io.grpc.Status;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What needs a cluster of its own: another setting, and nodes that stop. */
@Timeout(120)
class StoppingNodeTest {
    private static TestCluster nodes;

    @BeforeAll
    static void start() {
        nodes = TestCluster.start(3, Map.of("auto.create.topics.enable", "true"));
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @Test
    void producingCreatesATopicAndKeepsTheOrderMeanwhile() throws Exception {
        try (var node = new Stubs(nodes, 1)) {
            assertFails(Status.Code.NOT_FOUND, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, () -> node.fetch("unary", 0, 0));
            assertThat(node.produce("unary", 0, "x").getPlacements(0).getOffset())
                    .isZero();
            var requests = IntStream.range(0, 50)
                    .mapToObj(id -> request(id, append("streamed", 0, batch("x"))))
                    .toList();
            assertThat(exchange(node, requests))
                    .hasSize(50)
                    .allMatch(result -> result.hasDone() && result.getDone().getBaseOffset() == result.getRequestId());
            var metadata = GetMetadataRequest.newBuilder()
                    .addTopics("asked")
                    .setAutoCreate(true)
                    .build();
            assertThat(node.cluster.getMetadata(metadata).getTopicsCount()).isEqualTo(1);
        }
    }

    @Test
    void callsThroughAnotherNodeOutliveTheLeaderAndItsOwnStreamsEnd() {
        try (var node = new Stubs(nodes, 1);
                var leader = new Stubs(nodes, 2)) {
            String topic = node.createTopic();
            node.produce(topic, 1, "before");
            var request = SubscribeRequest.newBuilder()
                    .addSources(Source.newBuilder().setTopic(topic).setPartition(1))
                    .build();
            var forwarded = node.logs.subscribe(request);
            var direct = leader.logs.subscribe(request);
            var watch = leader.cluster.watchMetadata(WatchMetadataRequest.getDefaultInstance());
            assertThat(SubscribeTest.read(forwarded, 1)).containsExactly("before");
            assertThat(SubscribeTest.read(direct, 1)).containsExactly("before");

            nodes.stopNode(2);

            assertFails(
                    Status.Code.UNAVAILABLE, ErrorCode.LEADER_NOT_AVAILABLE, () -> direct.forEachRemaining(news -> {}));
            assertFails(
                    Status.Code.UNAVAILABLE,
                    ErrorCode.LEADER_NOT_AVAILABLE,
                    () -> watch.forEachRemaining(update -> {}));
            node.produce(topic, 1, "after");
            assertThat(SubscribeTest.read(forwarded, 1)).containsExactly("after");
            assertThat(values(node.fetch(topic, 1, 0).getRecordsList())).containsExactly("before", "after");
            assertFails(
                    Status.Code.FAILED_PRECONDITION,
                    ErrorCode.FENCED_LEADER_EPOCH,
                    () -> node.logs.fetch(
                            fetchRequest(topic, 1, 0).setLeaderEpoch(0).build()));
        }
    }
}
