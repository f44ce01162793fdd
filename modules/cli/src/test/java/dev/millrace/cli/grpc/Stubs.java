package dev.millrace.cli.grpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import dev.millrace.cli.TestCluster;
import dev.millrace.proto.Address;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Assignment;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.CreateTopicRequest;
import dev.millrace.proto.v1.Error;
import dev.millrace.proto.v1.FetchRequest;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.ProduceRequest;
import dev.millrace.proto.v1.ProduceResponse;
import dev.millrace.proto.v1.Record;
import dev.millrace.proto.v1.Topic;
import dev.millrace.proto.v1.TopicServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.netty.NettyChannelBuilder;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Generated stubs on one node, with gRPC's default limits, and what the tests here share. */
final class Stubs implements AutoCloseable {
    private static final AtomicInteger TOPICS = new AtomicInteger();

    final ManagedChannel channel;
    final LogServiceGrpc.LogServiceBlockingStub logs;
    final TopicServiceGrpc.TopicServiceBlockingStub topics;
    final ClusterServiceGrpc.ClusterServiceBlockingStub cluster;

    private final Address http;

    Stubs(TestCluster nodes, int nodeId) {
        Address address = nodes.grpcAddress(nodeId);
        http = nodes.httpAddress(nodeId);
        channel = NettyChannelBuilder.forAddress(address.host(), address.port())
                .usePlaintext()
                .flowControlWindow(1 << 20)
                .build();
        logs = LogServiceGrpc.newBlockingStub(channel);
        topics = TopicServiceGrpc.newBlockingStub(channel);
        cluster = ClusterServiceGrpc.newBlockingStub(channel);
    }

    static String newName() {
        return "grpc-" + TOPICS.incrementAndGet();
    }

    /** Partition {@code i} is led by node {@code i + 1}, so node 1 serves partition 0 itself and forwards the others. */
    Topic createTopic(Map<String, String> settings) {
        var request = CreateTopicRequest.newBuilder().setTopic(newName()).putAllSettings(settings);
        for (List<Integer> replicas : List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2))) {
            request.addAssignments(Assignment.newBuilder().addAllReplicas(replicas));
        }
        return topics.createTopic(request.build()).getTopic();
    }

    String createTopic() {
        return createTopic(Map.of()).getName();
    }

    static Record record(String value) {
        return Record.newBuilder().setValue(ByteString.copyFromUtf8(value)).build();
    }

    static ProduceRequest.Builder produceRequest(String topic, int partition, String... values) {
        return ProduceRequest.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .addAllRecords(Stream.of(values).map(Stubs::record).toList());
    }

    ProduceResponse produce(String topic, int partition, String... values) {
        return logs.produce(produceRequest(topic, partition, values).build());
    }

    static FetchRequest.Builder fetchRequest(String topic, int partition, long offset) {
        return FetchRequest.newBuilder().setTopic(topic).setPartition(partition).setOffset(offset);
    }

    FetchResponse fetch(String topic, int partition, long offset) {
        return logs.fetch(fetchRequest(topic, partition, offset).build());
    }

    static List<String> values(List<Record> records) {
        return records.stream().map(record -> record.getValue().toStringUtf8()).toList();
    }

    /** The value of the node's metric whose line starts so. */
    double metric(String prefix) throws IOException {
        try (InputStream page =
                URI.create("http://" + http + "/metrics").toURL().openStream()) {
            String line = new String(page.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(candidate -> candidate.startsWith(prefix))
                    .findFirst()
                    .orElseThrow();
            return Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1));
        }
    }

    /** Checks the call's status and reason, and answers with its error. */
    static Error assertFails(Status.Code status, ErrorCode reason, Runnable call) {
        Throwable thrown = catchThrowable(call::run);
        assertThat(thrown).isInstanceOf(StatusRuntimeException.class);
        assertThat(Status.fromThrowable(thrown).getCode()).as(thrown.toString()).isEqualTo(status);
        Error error = ApiErrors.errorOf(thrown).orElseThrow();
        assertThat(error.getReason()).isEqualTo(reason.name());
        assertThat(error.getRetriable()).isEqualTo(reason.isRetriable());
        return error;
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
