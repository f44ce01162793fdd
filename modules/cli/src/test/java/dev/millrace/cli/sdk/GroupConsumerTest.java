package dev.millrace.cli.sdk;

import static dev.millrace.cli.sdk.Reads.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.Assignor;
import dev.millrace.client.CommittedOffset;
import dev.millrace.client.GroupConsumer;
import dev.millrace.client.GroupConsumerBuilder;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.TopicSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Phaser;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class GroupConsumerTest {
    private static final Duration TURN = Duration.ofMillis(10);
    private static final Duration FOREVER = Duration.ofDays(1);

    private final Millrace millrace = Millrace.connect(TestCluster.shared().grpcBootstrap());
    private final Producer producer = millrace.producer();
    /** Of both the topic and the group. */
    private String name;

    @BeforeEach
    void createTopic(TestInfo test) {
        name = "members-" + test.getTestMethod().orElseThrow().getName();
        millrace.admin().createTopic(TopicSpec.named(name).partitions(2)).await();
    }

    @AfterEach
    void close() {
        millrace.close();
    }

    private GroupConsumerBuilder member() {
        return millrace.groupConsumerBuilder(name).topics(name);
    }

    private TopicPartition partition(int index) {
        return new TopicPartition(name, index);
    }

    /** Values such as {@code 0:5}, for partition 0. */
    private List<String> write(int partition, int from, int end) {
        List<String> values =
                IntStream.range(from, end).mapToObj(i -> partition + ":" + i).toList();
        var sent = values.stream()
                .map(value ->
                        producer.send(NewRecord.of(name, null, bytes(value)).withPartition(partition)))
                .toList();
        sent.forEach(CompletableFuture::join);
        return values;
    }

    private Map<TopicPartition, Long> offsets() {
        return millrace.admin().groupOffsets(name).await();
    }

    private static List<String> pollUntil(BooleanSupplier done, GroupConsumer... members) {
        List<String> read = new ArrayList<>();
        while (!done.getAsBoolean()) {
            for (GroupConsumer member : members) {
                member.poll(TURN).forEach(record -> read.add(Reads.text(record)));
            }
        }
        return read;
    }

    private static CompletableFuture<?> onAnotherThread(Runnable task) {
        return CompletableFuture.runAsync(task, each -> new Thread(each).start());
    }

    @Test
    void membersComeAndGoAndEachRecordIsReadOnce() {
        write(0, 0, 3);
        write(1, 0, 3);
        GroupConsumer first = member().build();
        GroupConsumer second = member().assignor(Assignor.RANGE).build();
        Reads.atLeast(6, first);

        assertThat(pollUntil(() -> second.assignment().size() == 1, first, second))
                .isEmpty();
        int moved = second.assignment().get(0).index();
        assertThat(first.assignment()).containsExactly(partition(1 - moved));
        write(moved, 3, 4);
        assertThat(Reads.atLeast(1, second)).map(StoredRecord::offset).containsExactly(3L);
        second.commit();
        second.close();
        write(moved, 4, 5);

        assertThat(Reads.atLeast(1, first)).map(StoredRecord::offset).containsExactly(4L);
    }

    @Test
    void anExceptionThatClosesTheConsumerCommitsNothingUnprocessed() {
        write(0, 0, 4);

        assertThatThrownBy(() -> {
                    try (GroupConsumer consumer = member().maxPollRecords(1).build()) {
                        Reads.atLeast(3, consumer);
                        throw new IOException("the third failed");
                    }
                })
                .hasMessage("the third failed");

        assertThat(offsets()).containsExactly(Map.entry(partition(0), 2L));
    }

    @Test
    void aHandlerThatThrowsCommitsWhatCameBeforeAndGetsItsRecordAgain() {
        write(0, 0, 4);
        GroupConsumer consumer = member().build();

        assertThatThrownBy(() -> consumer.run(record -> {
                    if (record.offset() == 2) {
                        throw new IOException("the third failed");
                    }
                }))
                .isInstanceOf(IOException.class);
        assertThat(offsets()).containsExactly(Map.entry(partition(0), 2L));
        List<Long> handled = new ArrayList<>();
        consumer.run(record -> {
            handled.add(record.offset());
            assertThatIllegalStateException().isThrownBy(() -> consumer.poll(TURN));
            consumer.stop();
        });

        assertThat(handled).containsExactly(2L);
        assertThat(offsets()).containsExactly(Map.entry(partition(0), 3L));
    }

    @Test
    void anotherThreadWakesAPollAndClosesARun() throws InterruptedException {
        List<TopicPartition> revoked = new ArrayList<>();
        var assigned = new CountDownLatch(1);
        var handled = new CountDownLatch(2);
        GroupConsumer consumer = member().onAssigned((self, partitions) -> assigned.countDown())
                .onRevoked((self, partitions) -> revoked.addAll(partitions))
                .build();
        var polling = onAnotherThread(() -> consumer.poll(FOREVER));
        assigned.await();
        consumer.wakeUp();
        polling.join();
        write(1, 0, 2);

        var running = onAnotherThread(() -> consumer.run(record -> handled.countDown()));
        handled.await();
        consumer.close();

        running.join();
        assertThat(offsets()).containsExactly(Map.entry(partition(1), 2L));
        assertThat(revoked).containsExactlyInAnyOrder(partition(0), partition(1));
        assertThat(millrace.admin().describeGroup(name).await().getMembersList())
                .isEmpty();
    }

    @Test
    void aCallThatWouldWaitForARunToEndIsRefused() {
        write(0, 0, 1);
        GroupConsumer consumer = member().build();
        var handled = new CompletableFuture<StoredRecord>();
        var running = onAnotherThread(() -> consumer.run(handled::complete));
        handled.join();

        assertThatIllegalStateException().isThrownBy(consumer::assignment).withMessageContaining("another thread");

        consumer.stop();
        running.join();
        assertThat(consumer.assignment()).hasSize(2);
    }

    @Test
    void aCallbackOnTheIoThreadCannotWaitForTheConsumer() {
        GroupConsumer consumer = member().build();
        var resumed = new CompletableFuture<Object>();
        try (Producer lingering =
                millrace.producerBuilder().linger(Duration.ofSeconds(20)).build()) {
            var unused = lingering
                    .send(name, null, bytes("done"))
                    .thenRun(() -> consumer.resume(List.of()))
                    .whenComplete((done, failure) -> resumed.complete(failure));
        }

        assertThat(resumed.join()).asString().contains("I/O thread");
    }

    @Test
    void aRebalanceCallbackCannotCloseTheClient() {
        GroupConsumer consumer =
                member().onAssigned((self, partitions) -> millrace.close()).build();

        assertThatIllegalStateException().isThrownBy(() -> consumer.poll(FOREVER));

        consumer.close();
        assertThat(millrace.admin().describeGroup(name).await().getMembersList())
                .isEmpty();
    }

    @Test
    void twoHandlersCanCloseTheClientAtOnce() {
        write(0, 0, 1);
        var bothInHand = new Phaser(2);
        try (var client = Millrace.connect(TestCluster.shared().grpcBootstrap())) {
            var runs = Stream.of("-a", "-b")
                    .map(suffix -> client.groupConsumer(name + suffix, name))
                    .map(consumer -> onAnotherThread(() -> consumer.run(record -> {
                        bothInHand.arriveAndAwaitAdvance();
                        client.close();
                    })))
                    .toList();

            runs.forEach(CompletableFuture::join);
        }

        assertThat(millrace.admin().listGroups().await())
                .noneMatch(group -> group.getGroup().startsWith(name) && group.getMemberCount() > 0);
    }

    @Test
    void closingTheClientSeesEveryMemberOutBeforeItsProducersWhateverACallbackThrows() {
        try (var client = Millrace.connect(TestCluster.shared().grpcBootstrap())) {
            Producer output = client.producer();
            var builder = client.groupConsumerBuilder(name).topics(name);
            GroupConsumer first = builder.build();
            pollUntil(() -> first.assignment().size() == 2, first);
            GroupConsumer second = builder.onRevoked((self, partitions) -> {
                        var unused = output.send(name, null, bytes("last words"));
                        throw new IllegalStateException("this callback fails");
                    })
                    .build();
            pollUntil(() -> second.assignment().size() == 1, first, second);
        }

        assertThat(millrace.admin().describeGroup(name).await().getMembersList())
                .isEmpty();
        assertThat(Reads.wholeTopic(millrace, name)).map(Reads::text).containsExactly("last words");
    }

    @Test
    void manualCommitsKeepMetadataAndAreRefusedWithTheReason() {
        write(0, 0, 1);
        GroupConsumer consumer = member().manualCommit().build();
        var place = CommittedOffset.after(Reads.atLeast(1, consumer).get(0)).withMetadata("batch 17");

        consumer.commit(Map.of(partition(0), place));

        assertThatThrownBy(() -> consumer.commit(Map.of(partition(0), place.withMetadata("x".repeat(5_000)))))
                .isInstanceOf(MillraceException.TooLarge.class);
        assertThatThrownBy(() -> consumer.commit(Map.of(partition(9), place)))
                .isInstanceOf(MillraceException.NotOwner.class);
        assertThat(consumer.committed(consumer.assignment())).containsExactly(Map.entry(partition(0), place));
        consumer.seekToStart(List.of(partition(0)));
        consumer.commit();
        assertThat(offsets()).containsEntry(partition(0), 0L);
    }

    @Test
    @Tag("A43")
    void aGroupThatStartsAtTheEndSkipsNothingLaterInOldPartitionsOrNew() {
        write(0, 0, 3);
        try (GroupConsumer first = member().startAtEnd().build()) {
            assertThat(pollUntil(() -> first.assignment().size() == 2, first)).isEmpty();
        }
        write(0, 3, 4);
        GroupConsumer second = member().startAtEnd().build();
        assertThat(Reads.atLeast(1, second)).map(Reads::text).containsExactly("0:3");

        millrace.admin().growTopic(name, 3).await();
        List<String> written = write(2, 0, 5);

        assertThat(Reads.atLeast(5, second)).map(Reads::text).isEqualTo(written);
    }

    @Test
    void aPatternFindsNewTopicsAndABadOneIsNamed() {
        GroupConsumer consumer =
                millrace.groupConsumerBuilder(name).pattern("(").build();
        assertThatThrownBy(() -> consumer.poll(FOREVER))
                .isInstanceOf(MillraceException.class)
                .hasMessageContaining("(");
        consumer.subscribeToPattern(name + ".*");
        pollUntil(() -> consumer.assignment().size() == 2, consumer);

        millrace.admin()
                .createTopic(TopicSpec.named(name + "-late").partitions(1))
                .await();
        producer.send(name + "-late", null, bytes("found")).join();

        assertThat(Reads.atLeast(1, consumer)).map(Reads::text).containsExactly("found");
    }

    @Test
    @Tag("B20")
    void aStaticMemberGetsItsPartitionBackAfterARestart() {
        List<TopicPartition> givenToOther = new ArrayList<>();
        GroupConsumer other = member().onAssigned((self, partitions) -> givenToOther.addAll(partitions))
                .build();
        GroupConsumer before = member().instanceId("pod-0").build();
        pollUntil(() -> before.assignment().size() == 1 && other.assignment().size() == 1, other, before);
        List<TopicPartition> its = before.assignment();
        givenToOther.clear();

        before.close();
        assertThat(millrace.admin().describeGroup(name).await().getMembersList())
                .hasSize(2);
        GroupConsumer after = member().instanceId("pod-0").build();
        pollUntil(() -> !after.assignment().isEmpty(), other, after);

        assertThat(after.assignment()).isEqualTo(its);
        assertThat(givenToOther).isEmpty();
    }

    @Test
    void aKafkaMemberSharesTheGroupAndItsOffsets() {
        write(0, 0, 2);
        write(1, 0, 2);
        GroupConsumer ours = member().build();
        Reads.atLeast(4, ours);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                TestCluster.shared().kafkaBootstrap(),
                "group.id",
                name,
                "group.protocol",
                "consumer",
                "fetch.max.wait.ms",
                50,
                "auto.offset.reset",
                "none");
        int moved;
        try (var theirs = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            theirs.subscribe(List.of(name));
            pollUntil(() -> theirs.poll(TURN).isEmpty() && !theirs.assignment().isEmpty(), ours);
            moved = theirs.assignment().iterator().next().partition();
            assertThat(ours.assignment()).containsExactly(partition(1 - moved));
            write(moved, 2, 3);
            assertThat(theirs.poll(FOREVER)).map(record -> record.value()).containsExactly(moved + ":2");
            theirs.commitSync();
        }
        write(moved, 3, 4);

        assertThat(Reads.atLeast(1, ours)).map(Reads::text).containsExactly(moved + ":3");
    }
}
