package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.TopicSpec;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code group} and {@code consume --group}. Each test's topic has a, b, c and d in partition 0, and e in 1. */
@Timeout(120)
class GroupCommandsTest {
    private static final AtomicInteger NAMES = new AtomicInteger();
    private static final Map<String, String> ENVIRONMENT =
            Map.of("MILLRACE_SERVER", TestCluster.shared().grpcBootstrap());
    private static final Millrace MILLRACE =
            Millrace.connect(TestCluster.shared().grpcBootstrap());
    private static final Producer PRODUCER = MILLRACE.producer();

    private final String topic = "cli-grouped-" + NAMES.incrementAndGet();
    private final Instant now = Instant.now();
    private String group = "readers-of-" + topic;

    @BeforeEach
    void fill() {
        MILLRACE.admin().createTopic(TopicSpec.named(topic).partitions(2)).await();
        write(0, "a", 50);
        write(0, "b", 30);
        write(0, "c", 10);
        write(0, "d", 0);
        write(1, "e", 0);
    }

    @AfterAll
    static void close() {
        MILLRACE.close();
    }

    @Test
    void aGroupReadsOnAfterTheLastLinePrinted() {
        String first = run("consume T -g G -n 2").succeeded();
        String rest = run("consume T -g G").succeeded();

        assertThat(first).hasLineCount(2);
        assertThat((first + rest).lines()).containsExactlyInAnyOrder("a", "b", "c", "d", "e");
        assertThat(run("consume T -g G").succeeded()).isEmpty();
    }

    @Test
    @Tag("A28")
    void aGroupWhoseRecordsWereDeletedIsToldSoAndItsLagCountsWhatIsLeft() {
        var partition = new TopicPartition(topic, 0);
        MILLRACE.admin().setGroupOffsets(group, Map.of(partition, 1L)).await();

        MILLRACE.admin().deleteRecords(Map.of(partition, 3L)).await();

        assertThat(MILLRACE.admin()
                        .describeGroup(group)
                        .await()
                        .getPartitions(0)
                        .getLagRecords())
                .isEqualTo(1);
        run("consume T -g G").failed(Main.FAILED, "have been deleted", "group seek");
        assertThat(run("consume T -p 0").succeeded()).isEqualTo("d\n");
        try (GroupConsumer member =
                MILLRACE.groupConsumerBuilder(group).topics(topic).startAtEnd().build()) {
            assertThat(member.poll(Duration.ofSeconds(30)))
                    .map(StoredRecord::offset)
                    .containsExactly(3L);
        }
    }

    @Test
    void aGroupThatBeginsAtTheEndMissesNothingAfterThat() {
        assertThat(run("consume T -g G --from end").succeeded()).isEmpty();
        write(1, "f", 0);

        assertThat(run("consume T -g G --from end").succeeded()).isEqualTo("f\n");
    }

    @Test
    void aGroupWhoseOffsetIsOutsideTheLogIsToldHowToMove() {
        MILLRACE.admin()
                .setGroupOffsets(group, Map.of(new TopicPartition(topic, 0), 99L))
                .await();

        run("consume T -g G --follow").failed(Main.FAILED, "group seek");
    }

    @Test
    void whatCouldNotBeWrittenOutIsNotCommitted() throws IOException {
        Pipe pipe = Pipe.open();
        pipe.source().close();
        try (OutputStream closedPipe = Channels.newOutputStream(pipe.sink())) {
            Run.writingTo(closedPipe, ENVIRONMENT, "", words("consume T -g G")).succeeded();
        }

        assertThat(run("consume T -g G").succeeded()).hasLineCount(5);
    }

    @Test
    void aLiveGroupShowsItsMemberAndCannotBeMovedOrDeleted() throws Exception {
        Pipe pipe = Pipe.open();
        try (OutputStream out = Channels.newOutputStream(pipe.sink());
                InputStream printed = Channels.newInputStream(pipe.source())) {
            CompletableFuture<Run> member = CompletableFuture.supplyAsync(
                    () -> Run.writingTo(out, ENVIRONMENT, "", words("consume T -g G --follow -n 6")));
            assertThat(printed.readNBytes(10)).hasSize(10);

            assertThat(run("group list").succeeded()).containsPattern("\n" + group + " +stable +consumer +1\n");
            assertThat(run("group describe G").succeeded())
                    .contains("stable, 1 member, consumer protocol")
                    .containsPattern(" millrace-consume\\S* +\\S+ +2 +" + topic + "\n");
            assertThat(run("group seek G -t T --to start --dry-run").err()).contains("has 1 member");
            run("group seek G -t T --to start").failed(Main.FAILED, "member");
            run("group delete G").failed(Main.FAILED, "member");

            write(1, "f", 0);
            member.get().succeeded();
        }
        assertThat(offsets()).containsExactly(4L, 2L);
    }

    @Test
    void lagIsShownInRecordsAndInTime() {
        run("group seek G -t T --to 1").succeeded();

        assertThat(run("group describe G").succeeded())
                .startsWith("Group '" + group + "': empty")
                .containsPattern("\n" + topic + " +0 +1 +4 +3 +1d06h +-\n")
                .containsPattern("\n" + topic + " +1 +1 +1 +0 +0.0s +-\n")
                .endsWith("Lag: 3 records, the oldest 1d06h old.\n");
    }

    @Test
    void seekGoesToEachKindOfPlace() {
        assertThat(run("group seek G -t T --to end").succeeded()).containsPattern(topic + " +0 +- +4 +-\n");
        assertThat(run("group seek G --by -3").succeeded()).containsPattern(topic + " +0 +4 +1 +-3\n");
        assertThat(offsets()).containsExactly(1L, 0L);

        run("group seek G -t T -p 0 --by " + Long.MAX_VALUE).succeeded();
        assertThat(offsets()).containsExactly(4L, 0L);
        run("group seek G --ago 20h").succeeded();
        assertThat(offsets()).containsExactly(2L, 0L);
        run("group seek G --to " + now.plusSeconds(1)).succeeded();
        assertThat(offsets()).containsExactly(4L, 1L);
        run("group seek G --to start").succeeded();
        assertThat(offsets()).containsExactly(0L, 0L);
    }

    @Test
    void aSeekThatIsTriedOrRefusedChangesNothing() {
        run("group seek G --to end").failed(Main.FAILED, "name a --topic");
        run("group seek G -t T --by 1").failed(Main.FAILED, "Use --to");
        run("group seek G -t T --to 3").failed(Main.FAILED, topic + "-1", "ends at 1");
        run("group seek G -t T -p 2 --to end").failed(Main.FAILED, topic);
        assertThat(run("group seek G -t T --to end --dry-run").succeeded()).contains("Would set 2 offsets");

        run("group describe G").failed(Main.FAILED, group);
    }

    @Test
    void deleteTakesSomeOffsetsOrTheWholeGroup() {
        run("group seek G -t T --to end").succeeded();

        run("group delete G -t T -p 1").succeeded();
        assertThat(MILLRACE.admin().groupOffsets(group).await()).containsOnlyKeys(new TopicPartition(topic, 0));
        run("group delete G -t T -p 1").failed(Main.FAILED, "no offset");
        run("group delete G").succeeded();
        run("group delete G").failed(Main.FAILED, "no group");
        run("group delete G --if-exists").succeeded();
    }

    @Test
    void aGroupsNameStaysText() {
        group = "%s\u001b[2J\n" + topic;

        String shown = run("group seek G -t T --to end").succeeded()
                + run("group list").succeeded()
                + run("group describe G").succeeded()
                + run("group delete G").succeeded();

        assertThat(shown).contains("%s\\u001b[2J\\n" + topic).doesNotContain("\u001b");
    }

    @Test
    void theTopicOfOffsetsIsListedOnlyOnRequest() {
        assertThat(run("topic list").succeeded()).contains(topic).doesNotContain("__consumer_offsets");
        assertThat(run("topic list --internal").succeeded()).contains(topic, "__consumer_offsets");
    }

    private void write(int partition, String value, int hoursAgo) {
        PRODUCER.send(NewRecord.of(topic, null, value.getBytes(UTF_8))
                        .withPartition(partition)
                        .withTimestampMs(now.minus(Duration.ofHours(hoursAgo)).toEpochMilli()))
                .join();
    }

    private Iterable<Long> offsets() {
        return MILLRACE.admin().groupOffsets(group).await().values();
    }

    private Run run(String command) {
        return Run.of(ENVIRONMENT, "", words(command));
    }

    /** T and G stand for this test's topic and group. */
    private String[] words(String command) {
        return Arrays.stream(command.split(" "))
                .map(word -> Map.of("T", topic, "G", group).getOrDefault(word, word))
                .toArray(String[]::new);
    }
}
