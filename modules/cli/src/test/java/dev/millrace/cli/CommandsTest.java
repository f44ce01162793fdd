package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The commands that talk to a cluster, against real nodes. */
@Timeout(120)
class CommandsTest {
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private final Map<String, String> environment =
            Map.of("MILLRACE_SERVER", TestCluster.shared().grpcBootstrap());
    private final String topic = "cli-" + TOPICS.incrementAndGet();

    @Test
    void aTopicIsCreatedListedDescribedAndDeleted() {
        assertThat(run("topic create T -p 2 --set durability=replicated").succeeded())
                .isEqualTo("Created " + topic + ": 2 partitions, 3 replicas.\n");
        run("topic create T").failed(Main.FAILED, topic, "exists");
        run("topic create T --if-not-exists").succeeded();
        feed("a\nb\n", "produce T -p 1").succeeded();

        assertThat(run("topic list").succeeded()).containsPattern("\n" + topic + " +2 +3\n");
        assertThat(run("topic describe T").succeeded())
                .containsPattern("\n1 +\\d +\\d+ +\\d,\\d,\\d +[\\d,]+ +0 +2 +\\d+B\n")
                .containsPattern("\ndurability +replicated +topic\n")
                .doesNotContain("segment.bytes");

        run("topic delete T").succeeded();
        run("topic delete T").failed(Main.FAILED, topic);
        run("topic delete T --if-exists").succeeded();
    }

    @Test
    void aTopicsSettingsChangeAtOnceAndComeBeforeTheClusters() {
        run("topic create T").succeeded();

        assertThat(run("topic alter T --set max.message.bytes=70 --set segment.jitter.ms=1")
                        .succeeded())
                .containsPattern("\nmax.message.bytes +70 +topic\n");
        feed("more than fits in seventy bytes\n", "produce T").failed(Main.FAILED, "max.message.bytes");
        run("cluster settings --set segment.jitter.ms=2").succeeded();
        assertThat(run("cluster settings").succeeded()).containsPattern("\nsegment.jitter.ms +2 +cluster\n");
        assertThat(run("topic describe T").succeeded()).containsPattern("\nsegment.jitter.ms +1 +topic\n");
        assertThat(run("topic alter T --unset max.message.bytes --unset segment.jitter.ms")
                        .succeeded())
                .containsPattern("\nsegment.jitter.ms +2 +cluster\n");
        assertThat(run("cluster settings --unset segment.jitter.ms").succeeded())
                .containsPattern("\nsegment.jitter.ms +0 +default\n");
        feed("more than fits in seventy bytes\n", "produce T").succeeded();
    }

    @Test
    void aListIsEditedAndADryRunChangesNothing() {
        run("topic create T").succeeded();

        assertThat(run("topic alter T --subtract cleanup.policy=delete --dry-run")
                        .succeeded())
                .contains("Nothing was changed");
        run("topic alter T --set min.insync.replicas=4 --dry-run").failed(Main.FAILED, "replication factor of 3");
        assertThat(run("topic alter T --append cleanup.policy=compact").succeeded())
                .containsPattern("\ncleanup.policy +delete,compact +topic\n");
    }

    @Test
    void aBrokersSettingsAreShownExplainedAndChanged() {
        String backoff = "log.cleaner.backoff.ms";

        assertThat(run("cluster settings --broker 3 --set " + backoff + "=999").succeeded())
                .containsPattern("\n" + backoff + " +999 +broker\n");
        assertThat(run("cluster settings --broker 3 " + backoff).succeeded())
                .contains("The least rest", "at least 0", "can change while")
                .containsPattern("\nbroker +" + backoff + " +999\ndefault +" + backoff + " +1000\n");
        assertThat(run("cluster settings --broker 2").succeeded())
                .containsPattern("\nnode.id +2 +file\n")
                .containsPattern("\n" + backoff + " +1000 +default\n");
        run("cluster settings --broker 3 --unset " + backoff).succeeded();

        run("cluster settings --broker 9").failed(Main.FAILED, "no broker 9");
        run("cluster settings --broker 3 --set node.id=4").failed(Main.FAILED, "restart");
        run("cluster settings retension.ms").failed(Main.MISUSED, "did you mean retention.ms");
    }

    @Test
    void aMistakenChangeIsExplained() {
        run("topic create T").succeeded();

        run("topic alter T").failed(Main.MISUSED, "--set");
        run("topic alter T --set durabilty=synced").failed(Main.FAILED, "did you mean durability");
        run("topic alter T --set durability=synced --unset durability").failed(Main.FAILED, "more than once");
        run("cluster settings --set durability=fast").failed(Main.FAILED, "synced");
        run("cluster elect -p 0").failed(Main.MISUSED, "needs a topic");
        run("cluster elect T -p 7").failed(Main.FAILED, "no partition 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "topic alter T --unset durability",
                "cluster elect T",
                "topic describe T",
                "produce T",
                "consume T"
            })
    void anUnknownTopicIsNamed(String command) {
        run(command).failed(Main.FAILED, topic);
    }

    @Test
    void linesOfAFileComeBackAsTheyWentIn(@TempDir Path folder) throws IOException {
        String lines = IntStream.range(0, 20_000)
                .mapToObj(n -> n % 7 == 3 ? "\n" : "é " + n + "\n")
                .collect(joining());
        Path file = Files.writeString(folder.resolve("in.txt"), "\uFEFF" + lines.replace("\n", "\r\n"));
        run("topic create T").succeeded();

        assertThat(Run.of(environment, "", "produce", topic, file.toString()).err())
                .isEqualTo("Wrote 20000 records to " + topic + ".\n");
        assertThat(run("consume T").succeeded()).isEqualTo(lines);
    }

    @Test
    void aKeyKeepsItsRecordsInOnePartitionAndInOrder() {
        run("topic create T -p 4").succeeded();
        feed("a\t1\nb\t1\n\na\t2\tmore\n", "produce T -k \\t").succeeded();

        List<String> lines = run("consume T -k = --offsets").succeeded().lines().toList();
        assertThat(lines)
                .hasSize(3)
                .filteredOn(line -> line.contains("a="))
                .satisfiesExactly(
                        first -> assertThat(first).matches("0\t\\d\ta=1"),
                        second -> assertThat(second).matches("0\t\\d\ta=2\tmore"));
    }

    @Test
    void consumeReadsWhatItIsAskedFor() {
        run("topic create T -p 3").succeeded();
        feed("a\nb\nc\nd\n", "produce T -p 1").succeeded();
        feed("e\n", "produce T -p 2").succeeded();

        assertThat(run("consume T").succeeded().lines()).containsExactlyInAnyOrder("a", "b", "c", "d", "e");
        assertThat(run("consume T -p 0,2").succeeded()).isEqualTo("e\n");
        assertThat(run("consume T -p 1 --from 1 -n 2").succeeded()).isEqualTo("b\nc\n");
        assertThat(run("consume T --from end").succeeded()).isEmpty();
        run("consume T -p 1 --from 5").failed(Main.FAILED, "ends at 4");
        run("consume T -p 3").failed(Main.FAILED, topic);
    }

    @Test
    void followGoesOnPastTheEnd() throws Exception {
        run("topic create T").succeeded();
        feed("old\n", "produce T").succeeded();
        Pipe pipe = Pipe.open();
        try (OutputStream out = Channels.newOutputStream(pipe.sink());
                InputStream printed = Channels.newInputStream(pipe.source())) {
            CompletableFuture<Run> following = CompletableFuture.supplyAsync(
                    () -> Run.writingTo(out, environment, "", "consume", topic, "-f", "-n", "2"));
            assertThat(printed.readNBytes(4)).asString(UTF_8).isEqualTo("old\n");

            feed("new\n", "produce T").succeeded();
            assertThat(printed.readNBytes(4)).asString(UTF_8).isEqualTo("new\n");
            following.get().succeeded();
        }
    }

    @Test
    void aClosedPipeEndsConsumeQuietlyAndAnyOtherFailureToWriteDoesNot() throws IOException {
        run("topic create T").succeeded();
        feed("a\n", "produce T").succeeded();
        Pipe pipe = Pipe.open();
        pipe.source().close();
        try (OutputStream closedPipe = Channels.newOutputStream(pipe.sink())) {
            assertThat(Run.writingTo(closedPipe, environment, "", "consume", topic, "--follow"))
                    .isEqualTo(new Run(0, "", ""));
        }

        OutputStream fullDisk = new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                throw new IOException("No space left on device");
            }
        };
        Run.writingTo(fullDisk, environment, "", "consume", topic).failed(Main.FAILED, "No space left");
    }

    @Test
    void produceNamesTheLineThatFailedAndCountsWhatWasWritten() {
        run("topic create T --set max.message.bytes=1000").succeeded();

        feed("k=1\nno key\nk=3\n", "produce T -k =").failed(Main.FAILED, "Line 2 has no '='", "written 1 record to");
        feed("2\n" + "x".repeat(2000) + "\n", "produce T --codec none")
                .failed(Main.FAILED, "Line 2 failed", "written 1 record to");
        assertThat(run("consume T").succeeded()).isEqualTo("1\n2\n");
    }

    @Test
    void benchChecksItsRecordsAndLeavesNoTopic() {
        Run run = run("bench --rate 200 --size 100 --producers 2 -p 3 --warm-up 0 --duration 1");

        assertThat(run.succeeded())
                .containsPattern("All [1-9][\\d,]* acknowledged records were read once and in order");
        assertThat(run.err()).contains("1 s", "records/s");
        assertThat(run("topic list").succeeded()).doesNotContain("millrace-bench");
    }

    @Test
    void aBenchThatFailsSaysWhyAndLeavesNoTopic() {
        run("bench --rate 100 --size 2000 --set max.message.bytes=1000 --warm-up 0")
                .failed(Main.FAILED, "1000");
        assertThat(run("topic list").succeeded()).doesNotContain("millrace-bench");
    }

    @Test
    void theBenchOfGroupsChecksItsRecordsAndLeavesNothing() {
        assertThat(run("bench groups --joins 2 --members 3 -p 8 --only join,settle")
                        .succeeded())
                .containsPattern("All [1-9][\\d,]* records were read once and in order")
                .contains("3 members settled on 8 partitions");
        assertThat(run("topic list").succeeded() + run("group list").succeeded())
                .doesNotContain("millrace-bench");
    }

    private Run run(String command) {
        return feed("", command);
    }

    /** T stands for this test's topic. */
    private Run feed(String input, String command) {
        return Run.of(
                environment,
                input,
                Arrays.stream(command.split(" "))
                        .map(word -> word.equals("T") ? topic : word)
                        .toArray(String[]::new));
    }
}
