package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.client.Consumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.Producer;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.v1.ClusterServiceGrpc;
import dev.millrace.proto.v1.FetchRequest;
import dev.millrace.proto.v1.FetchResponse;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.Partition;
import dev.millrace.proto.v1.Source;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import dev.millrace.proto.v1.WatchMetadataRequest;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A partition on nodes 1 and 2 loses the only replica that was in sync, as every kind of client sees it. */
@Timeout(120)
class ElectionsTest {
    private static final TopicPartition KAFKA_PARTITION = new TopicPartition("t", 0);
    private static final Duration POLL = Duration.ofMillis(100);

    private final TestCluster cluster =
            TestCluster.start(3, Map.of("auto.leader.rebalance.enable", "false", "broker.session.timeout.ms", "2000"));
    private final Millrace millrace = Millrace.connect(cluster.grpcAddress(3).toString());
    private final Producer producer = millrace.producer();
    private final Consumer consumer = millrace.consumer();
    private final ManagedChannel channel = NettyChannelBuilder.forAddress(
                    cluster.grpcAddress(3).host(), cluster.grpcAddress(3).port())
            .usePlaintext()
            .build();
    private final LogServiceGrpc.LogServiceBlockingStub logs = LogServiceGrpc.newBlockingStub(channel);
    private final KafkaConsumer<String, String> stock = new KafkaConsumer<>(
            Map.of("bootstrap.servers", cluster.kafkaBootstrap(), "auto.offset.reset", "none", "fetch.max.wait.ms", 50),
            new StringDeserializer(),
            new StringDeserializer());

    @AfterEach
    void close() {
        try (cluster;
                millrace;
                stock) {
            channel.shutdownNow();
            producer.close(Duration.ZERO);
        }
    }

    @Test
    @Tag("A4")
    void everyReaderLearnsWhereAnUncleanElectionCutTheLog() throws Exception {
        writeTwoRecordsThatNode2Lacks();
        consumer.assign(consumer.partitionsOf("t"));
        stock.assign(List.of(KAFKA_PARTITION));
        stock.seek(KAFKA_PARTITION, 0);
        assertThat(List.of(take(3, this::pollSdk), take(3, this::pollStock)))
                .containsOnly(List.of("kept", "lost", "lost"));
        FetchResponse fetched =
                logs.fetch(FetchRequest.newBuilder().setTopic("t").build());
        Iterator<SubscribeResponse> forwarded = logs.subscribe(SubscribeRequest.newBuilder()
                .addSources(Source.newBuilder().setTopic("t"))
                .build());
        assertThat(forwarded.next().getPartitions(0).getNextOffset()).isEqualTo(3);

        cluster.stopNode(1);
        List<CompletableFuture<Receipt>> waiting = send("a", "b", "c");
        cluster.startNode(2);
        await(partition -> !partition.hasLeader());
        theCommandLineShowsTheOutageAndEndsIt();

        assertThat(waiting).map(receipt -> receipt.join().offset()).containsExactly(1L, 2L, 3L);
        var again = FetchRequest.newBuilder().setTopic("t").setOffset(3).addAllHistory(fetched.getHistoryList());
        assertThat(List.of(
                        catchThrowable(() -> logs.fetch(again.build())),
                        catchThrowable(() -> forwarded.forEachRemaining(news -> {}))))
                .map(thrown -> ApiErrors.errorOf(thrown).orElseThrow().getDivergenceOffset())
                .containsOnly(1L);
        var diverged = catchThrowableOfType(MillraceException.LogDiverged.class, () -> take(1, this::pollSdk));
        consumer.seek(diverged.partition().orElseThrow(), diverged.offset());
        assertThat(take(3, this::pollSdk)).containsExactly("a", "b", "c");
        assertThatThrownBy(() -> take(1, this::pollStock))
                .isInstanceOfSatisfying(
                        LogTruncationException.class,
                        e -> assertThat(e.divergentOffsets().values())
                                .map(OffsetAndMetadata::offset)
                                .containsExactly(1L));

        aPreferredElectionHandsBackAndDisturbsNoReader();
    }

    private void writeTwoRecordsThatNode2Lacks() {
        millrace.admin()
                .createTopic(
                        TopicSpec.named("t").assignments(List.of(List.of(1, 2))).setting("min.insync.replicas", "1"))
                .await();
        send("kept").forEach(CompletableFuture::join);
        cluster.stopNode(2);
        await(partition -> partition.getIsrCount() == 1);
        send("lost", "lost").forEach(CompletableFuture::join);
    }

    private void theCommandLineShowsTheOutageAndEndsIt() {
        assertThat(run("topic describe t").succeeded())
                .containsPattern("\n0 +OFFLINE ")
                .contains("waits for broker 1.");
        assertThat(run("cluster describe").succeeded())
                .containsPattern("\n1 +\\S+ +DOWN ")
                .containsPattern("\n2 +\\S+ +live +healthy\n");
        Run sizes = run("cluster log-dirs --topic t");
        sizes.failed(Main.FAILED, "broker 1 is down");
        assertThat(sizes.out()).containsPattern("\n1 +UNKNOWN ").containsPattern("\nt +0 +2 +\\d+B ");
        run("cluster elect t").failed(Main.FAILED, "1 of 1");
        run("cluster elect --unclean").failed(Main.MISUSED, "lost for good", "--accept-data-loss");
        assertThat(run("cluster elect t -p 0 --unclean").succeeded()).contains("led by 2");
    }

    private void aPreferredElectionHandsBackAndDisturbsNoReader() throws Exception {
        cluster.startNode(1);
        await(partition -> partition.getIsrCount() == 2);
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", cluster.kafkaBootstrap()))) {
            assertThat(admin.electLeaders(ElectionType.PREFERRED, null)
                            .partitions()
                            .get())
                    .containsEntry(KAFKA_PARTITION, Optional.empty());
        }
        await(partition -> partition.getLeader() == 1);
        send("d");
        assertThat(take(1, this::pollSdk)).containsExactly("d");
        assertThat(run("cluster elect t").succeeded()).startsWith("No election is needed");
    }

    private List<CompletableFuture<Receipt>> send(String... values) {
        return Stream.of(values)
                .map(value -> producer.send("t", null, value.getBytes(UTF_8)))
                .toList();
    }

    private List<String> pollSdk() {
        return consumer.poll(POLL).stream()
                .map(record -> new String(record.value(), UTF_8))
                .toList();
    }

    private List<String> pollStock() {
        return stock.poll(POLL).records(KAFKA_PARTITION).stream()
                .map(record -> record.value())
                .toList();
    }

    private static List<String> take(int count, Supplier<List<String>> poll) {
        List<String> values = new ArrayList<>();
        while (values.size() < count) {
            values.addAll(poll.get());
        }
        return values;
    }

    /** Follows node 3's metadata until the partition is as wanted. */
    private void await(Predicate<Partition> wanted) {
        try (var scope = Context.current().withCancellation()) {
            scope.run(() -> {
                var updates = ClusterServiceGrpc.newBlockingStub(channel)
                        .watchMetadata(
                                WatchMetadataRequest.newBuilder().addTopics("t").build());
                boolean seen = false;
                while (!seen) {
                    seen = updates.next().getTopicsList().stream()
                            .flatMap(topic -> topic.getPartitionsList().stream())
                            .anyMatch(wanted);
                }
            });
        }
    }

    private Run run(String command) {
        return Run.of(Map.of("MILLRACE_SERVER", cluster.grpcAddress(3).toString()), "", command.split(" ", -1));
    }
}
