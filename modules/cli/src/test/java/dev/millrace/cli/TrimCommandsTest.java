package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.Address;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.ProduceRequest;
import dev.millrace.records.Batch;
import io.grpc.ManagedChannel;
import io.grpc.netty.NettyChannelBuilder;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code topic trim} and {@code cluster log-dirs}, against real nodes. */
@Timeout(120)
class TrimCommandsTest {
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private final String topic = "trim-" + TOPICS.incrementAndGet();

    @BeforeEach
    void fillATopic() {
        run("topic create T -p 2").succeeded();
        feed("a\nb\nc\n", "produce T -p 0").succeeded();
        feed("d\n", "produce T -p 1").succeeded();
    }

    @Test
    void anOffsetStaysAndAllGoes() {
        assertThat(run("topic trim T -p 0 --before 2").succeeded())
                .containsPattern("\n0 +0 +2 +3\n")
                .contains("Deleted the records at 2 offsets");
        assertThat(run("consume T -p 0").succeeded()).isEqualTo("c\n");
        assertThat(run("topic trim T -p 0 --before 1").succeeded()).containsPattern("\n0 +2 +2 +3\n");

        run("topic trim T --all").succeeded();

        assertThat(run("consume T").succeeded()).isEmpty();
        assertThat(run("topic describe T").succeeded()).containsPattern("\n0 .* 3 +3 +\\d+B\n");
    }

    @Test
    void aTimeSparesLaterRecords() {
        assertThat(run("topic trim T --older-than 1h").succeeded()).contains("at 0 offsets");
        assertThat(run("topic trim T --before 2020-01-01T00:00Z").succeeded()).contains("at 0 offsets");
        assertThat(run("topic trim T --older-than 0s -p 0").succeeded()).contains("at 3 offsets");
    }

    @Test
    void aTimeSparesAPartitionThatHasNoTimestamps() {
        run("topic trim T --all -p 1").succeeded();
        var unstamped = ProduceRequest.newBuilder().setTopic(topic).setPartition(1);
        unstamped.addRecordsBuilder().setTimestampMs(Batch.NO_TIMESTAMP);
        Address node = TestCluster.shared().grpcAddress(1);
        ManagedChannel channel = NettyChannelBuilder.forAddress(node.host(), node.port())
                .usePlaintext()
                .build();
        try {
            assertThat(LogServiceGrpc.newBlockingStub(channel)
                            .produce(unstamped.build())
                            .getPlacementsCount())
                    .isOne();
        } finally {
            channel.shutdownNow();
        }

        Run trim = run("topic trim T --older-than 0s");

        assertThat(trim.succeeded()).containsPattern("\n0 +0 +3 +3\n1 +1 +1 +2\n");
        assertThat(trim.err()).contains(topic + "-1 has no record with a timestamp");
    }

    @Test
    void aDryRunOrAMistakeDeletesNothing() {
        assertThat(run("topic trim T --all --dry-run").succeeded()).contains("Would delete the records at 4 offsets");
        run("topic trim T").failed(Main.MISUSED, "exactly one");
        run("topic trim T --all --before 1").failed(Main.MISUSED, "exactly one");
        run("topic trim T --before 1").failed(Main.MISUSED, "--partition");
        run("topic trim T --before 2999-01-01T00:00Z").failed(Main.MISUSED, "future");
        run("topic trim T --before yesterday").failed(Main.MISUSED, "--before", "zone");
        run("topic trim T --older-than 7").failed(Main.MISUSED, "--older-than");
        run("topic trim T -p , --all").failed(Main.MISUSED, "--partition has only commas");
        run("topic trim T -p 0 -p ,, --all").failed(Main.MISUSED, "--partition has only commas");
        run("topic trim T -p 0,1 --before 2").failed(Main.FAILED, topic + "-1 ends at offset 1");
        run("topic trim T -p 0,2 --all").failed(Main.FAILED, "no partition 2");

        assertThat(run("consume T").succeeded()).hasLineCount(4);
    }

    @Test
    void aTopicThatOnlyCompactsRefusesEvenADryRun() {
        run("topic create T-keys --set cleanup.policy=compact").succeeded();

        run("topic trim T-keys --all").failed(Main.FAILED, "cleanup.policy");
        run("topic trim T-keys --all --dry-run").failed(Main.FAILED, "cleanup.policy");
    }

    @Test
    void logDirsListsEachReplica() {
        String shown = run("cluster log-dirs --topic T --bytes").succeeded();

        assertThat(shown).containsPattern("\n2 +healthy +\\d+ +\\d+ +\\d+ +\\d+ +/");
        assertThat(shown.lines().filter(line -> line.matches(topic + " +0 +\\d +[1-9]\\d+ +0 +3")))
                .hasSize(3);
        assertThat(run("cluster log-dirs").succeeded()).hasLineCount(4);
        run("cluster log-dirs --topic T-absent").failed(Main.FAILED, "no topic");
    }

    private Run run(String command) {
        return feed("", command);
    }

    private Run feed(String input, String command) {
        Map<String, String> environment =
                Map.of("MILLRACE_SERVER", TestCluster.shared().grpcBootstrap());
        return Run.of(environment, input, command.replace(" T", " " + topic).split(" ", -1));
    }
}
