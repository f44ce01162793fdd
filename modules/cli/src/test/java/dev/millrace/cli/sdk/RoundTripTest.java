package dev.millrace.cli.sdk;

import static dev.millrace.cli.sdk.Reads.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.Consumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.TopicSpec;
import dev.millrace.records.Codec;
import dev.millrace.records.Murmur2;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(60)
class RoundTripTest {
    private static Millrace millrace;

    @BeforeAll
    static void connectToOneNode() {
        millrace = Millrace.connect(TestCluster.shared().grpcAddress(2).toString());
    }

    @AfterAll
    static void close() {
        millrace.close();
    }

    private static TopicPartition create(String topic, int partitions) {
        millrace.admin()
                .createTopic(TopicSpec.named(topic).partitions(partitions))
                .await();
        return new TopicPartition(topic, 0);
    }

    private static void sendAll(Producer producer, Stream<NewRecord> records) {
        List<CompletableFuture<Receipt>> receipts = records.map(producer::send).toList();
        producer.flush();
        assertThat(receipts).allSatisfy(receipt -> assertThat(receipt).isCompleted());
    }

    @ParameterizedTest
    @EnumSource
    void everyCodecComesBack(Codec codec) {
        String topic = create("sdk-" + codec, 1).topic();
        List<String> values = IntStream.range(0, 300)
                .mapToObj(i -> ("value " + i).repeat(100))
                .toList();

        sendAll(
                millrace.producerBuilder().codec(codec).build(),
                values.stream().map(value -> NewRecord.of(topic, null, bytes(value))));

        assertThat(Reads.wholeTopic(millrace, topic)).map(Reads::text).isEqualTo(values);
    }

    @Test
    void nullsStayApartFromEmptiesAndHeadersKeepTheirOrder() {
        String topic = create("sdk-nulls", 1).topic();
        List<NewRecord> sent = List.of(
                NewRecord.of(topic, null, new byte[0]).withTimestampMs(7),
                NewRecord.of(topic, new byte[0], null)
                        .withTimestampMs(3)
                        .withHeader("b", null)
                        .withHeader("b", new byte[0])
                        .withHeader("ä", bytes("x")));

        sendAll(millrace.producer(), sent.stream());

        assertThat(Reads.wholeTopic(millrace, topic))
                .usingRecursiveFieldByFieldElementComparatorOnFields("key", "value", "timestampMs", "headers")
                .isEqualTo(sent);
    }

    @Test
    void eachKeyKeepsItsOrderWhileThreadsShareASmallBuffer() {
        String topic = create("sdk-keyed", 12).topic();
        Producer producer = millrace.producerBuilder().bufferBytes(64 << 10).build();

        Stream.of("a", "b", "c", "d")
                .map(thread -> CompletableFuture.runAsync(
                        () -> sendAll(
                                producer,
                                IntStream.range(0, 2_000)
                                        .mapToObj(i -> NewRecord.of(topic, bytes(thread + i % 10), bytes(i / 10)))),
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);

        var byKey = Reads.wholeTopic(millrace, topic).stream()
                .collect(Collectors.groupingBy(record -> new String(record.key(), UTF_8)));
        assertThat(byKey).hasSize(40).allSatisfy((key, records) -> {
            assertThat(records)
                    .map(record -> Integer.parseInt(Reads.text(record)))
                    .isEqualTo(IntStream.range(0, 200).boxed().toList());
            assertThat(records)
                    .map(record -> record.partition().index())
                    .containsOnly(Murmur2.partition(bytes(key), 12));
        });
    }

    @Test
    void aSlowConsumerWithLittlePrefetchGetsEverything() {
        String topic = create("sdk-large", 3).topic();
        var noise = new byte[900_000];
        new Random(1).nextBytes(noise);
        sendAll(
                millrace.producer(),
                Stream.generate(() -> NewRecord.of(topic, null, noise)).limit(12));

        try (Consumer consumer =
                millrace.consumerBuilder().prefetchBytes(1).maxPollRecords(1).build()) {
            consumer.assign(consumer.partitionsOf(topic));

            assertThat(Reads.atLeast(12, consumer)).allMatch(record -> Arrays.equals(record.value(), noise));
        }
    }

    @Test
    void aConsumerSeeksByOffsetByTimeAndToEitherEnd() {
        TopicPartition partition = create("sdk-seek", 1);
        List<TopicPartition> all = List.of(partition);
        Producer producer = millrace.producer();
        sendAll(
                producer,
                IntStream.range(0, 10)
                        .mapToObj(i -> NewRecord.of("sdk-seek", null, bytes(i)).withTimestampMs(100L * i)));
        Consumer consumer = millrace.consumer();
        consumer.assign(all);
        assertThat(consumer.position(partition)).isZero();

        consumer.seekToTime(all, 650);
        assertThat(Reads.atLeast(3, consumer)).map(Reads::text).containsExactly("7", "8", "9");
        consumer.seek(partition, 8);
        assertThat(Reads.atLeast(2, consumer)).map(Reads::text).containsExactly("8", "9");
        consumer.seekToStart(all);
        assertThat(Reads.atLeast(1, consumer).get(0).offset()).isZero();
        consumer.seekToTime(all, 5_000);
        assertThat(consumer.position(partition)).isEqualTo(10);
        consumer.seekToEnd(all);
        assertThat(producer.send("sdk-seek", null, bytes("late")).join()).isEqualTo(new Receipt(partition, 10));
        assertThat(Reads.atLeast(1, consumer)).map(Reads::text).containsExactly("late");

        consumer.seek(partition, 99);
        assertThatThrownBy(() -> Reads.atLeast(1, consumer))
                .isInstanceOf(MillraceException.OffsetOutOfRange.class)
                .hasMessageContaining("sdk-seek-0");
    }

    @Test
    void aRecordThatCannotBeWrittenFailsAloneWithItsCause() {
        millrace.admin()
                .createTopic(TopicSpec.named("sdk-small").setting("max.message.bytes", "2000"))
                .await();
        Producer producer = millrace.producer();

        assertThatThrownBy(producer.send("sdk-missing", null, null)::join)
                .hasCauseInstanceOf(MillraceException.UnknownTopic.class);
        assertThatThrownBy(producer.send(NewRecord.of("sdk-small", null, null).withPartition(50))::join)
                .hasMessageContaining("no partition 50");
        assertThatThrownBy(producer.send("sdk-small", null, new byte[2_000])::join)
                .hasCauseInstanceOf(MillraceException.TooLarge.class);
        sendAll(
                producer,
                Stream.generate(() -> NewRecord.of("sdk-small", null, new byte[400]))
                        .limit(50));
    }

    @Test
    void producerAndConsumerCarryOnWithATopicThatIsMadeAgainOrGrown() {
        TopicPartition first = create("sdk-again", 1);
        Producer producer = millrace.producer();
        Consumer consumer = millrace.consumer();
        consumer.assign(List.of(first));
        producer.send("sdk-again", null, bytes("old")).join();
        Reads.atLeast(1, consumer);

        millrace.admin().deleteTopic("sdk-again").await();
        create("sdk-again", 1);
        assertThat(producer.send("sdk-again", null, bytes("new")).join().offset())
                .isZero();
        millrace.admin().growTopic("sdk-again", 2).await();
        producer.send(NewRecord.of("sdk-again", null, bytes("grown")).withPartition(1))
                .join();

        assertThatThrownBy(() -> Reads.atLeast(1, consumer)).isInstanceOf(MillraceException.UnknownTopic.class);
        consumer.assign(consumer.partitionsOf("sdk-again"));
        assertThat(Reads.atLeast(2, consumer)).map(Reads::text).containsExactlyInAnyOrder("new", "grown");
    }

    @Test
    void closingTheClientDeliversWhatWasSent() {
        create("sdk-close", 1);
        CompletableFuture<Receipt> receipt;
        Producer producer;
        try (var brief = Millrace.connect(TestCluster.shared().grpcBootstrap())) {
            producer = brief.producer();
            receipt = producer.send("sdk-close", null, null);
        }

        assertThat(receipt).isCompleted();
        assertThatThrownBy(() -> producer.send("sdk-close", null, null)).hasMessage("the producer is closed");
    }

    @Test
    void anInterruptedCloseStillEndsEveryFuture() {
        create("sdk-interrupt", 1);
        List<CompletableFuture<Receipt>> receipts;
        try (var brief = Millrace.connect(TestCluster.shared().grpcBootstrap())) {
            Producer producer = brief.producer();
            receipts = Stream.generate(() -> producer.send("sdk-interrupt", null, null))
                    .limit(1_000)
                    .toList();
            Thread.currentThread().interrupt();
        }

        assertThat(Thread.interrupted()).isTrue();
        assertThat(receipts).allMatch(CompletableFuture::isDone);
    }
}
