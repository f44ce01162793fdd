package dev.millrace.client.internal.produce;

import static dev.millrace.client.internal.produce.ScriptedProducer.record;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.records.Codec;
import dev.millrace.records.Murmur2;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // These tests look at what is sent.
class BatchingTest {
    private final ScriptedCluster cluster = new ScriptedCluster();
    private final ScriptedProducer producer = new ScriptedProducer(cluster, 10_000, 60_000);

    private List<Sending> arrived() {
        return Sending.arrivedAt(cluster);
    }

    @Test
    void anIdleProducerSendsAtOnceAndABusyOneBatches() {
        cluster.createTopic("orders", 1);
        producer.send(0, "a");
        Sending first = arrived().get(0);
        producer.send(0, "b");
        var third = producer.send(0, "c");
        assertThat(arrived()).isEmpty();

        first.succeed(10);
        Sending second = arrived().get(0);
        second.succeed(11);

        assertThat(second).hasToString("node1 e0 s1 [b, c]");
        assertThat(cluster.await(third)).isEqualTo(new Receipt(new TopicPartition("orders", 0), 12));
    }

    @Test
    void aBusyLeadersPartitionsShareARequestAfterTheLinger() {
        cluster.createTopic("orders", 1, 1, 1, 1, 2);
        IntStream.range(0, 5).forEach(partition -> producer.send(partition, "p" + partition));
        assertThat(arrived()).flatMap(Sending::values).containsExactly("p0", "p1", "p4");

        cluster.transport.advance(ScriptedProducer.LINGER_MS);

        List<Sending> held = arrived();
        assertThat(held).flatMap(Sending::values).containsExactly("p2", "p3");
        assertThat(held).map(Sending::requestId).containsOnly(held.get(0).requestId());
    }

    @Test
    void keysFollowMurmur2OverThePartitionsThatThereAreNow() {
        cluster.createTopic("orders", 1, 2);
        producer.send(0, "before");
        arrived().get(0).succeed(0);
        cluster.addPartition("orders", 3);

        IntStream.range(0, 30)
                .forEach(i ->
                        producer.append(NewRecord.of("orders", ("k" + i).getBytes(UTF_8), ("k" + i).getBytes(UTF_8))));

        assertThat(arrived())
                .hasSize(3)
                .allSatisfy(sending -> assertThat(sending.values())
                        .allMatch(key -> Murmur2.partition(key.getBytes(UTF_8), 3)
                                == sending.append().getPartition()));
    }

    @Test
    void recordsWithoutKeysFillABatchAtATimeAndAvoidPartitionsWithNoLeader() {
        cluster.createTopic("orders", 1, 2, 3);
        cluster.elect("orders", 1, TopicView.NO_LEADER);

        IntStream.range(0, 15).forEach(i -> producer.append(record("x".repeat(964))));

        assertThat(arrived())
                .map(sending -> sending.append().getPartition() + ": "
                        + sending.values().size())
                .containsExactly("0: 9", "2: 5");
    }

    @Test
    void onlyWhatShrinksIsCompressed() {
        cluster.createTopic("orders", 1, 2, 3);
        var noise = new byte[5_000];
        new Random(1).nextBytes(noise);

        producer.send(0, "tiny");
        producer.send(1, "x".repeat(5_000));
        producer.append(NewRecord.of("orders", null, noise).withPartition(2));

        assertThat(arrived())
                .map(sending -> sending.batch().codec())
                .containsExactly(Codec.NONE, Codec.LZ4, Codec.NONE);
    }

    @Test
    void aRecordThatCannotFitOrHasNowhereToGoIsRefusedAtOnce() {
        cluster.createTopic("orders", 1);

        assertThatThrownBy(() -> producer.send(0, "x".repeat(ScriptedCluster.MAX_BATCH_BYTES)))
                .isInstanceOf(MillraceException.TooLarge.class)
                .hasMessageContaining("max.message.bytes of topic 'orders' is 100000");
        assertThatThrownBy(() -> producer.send(1, "x")).hasMessageContaining("has no partition 1");
    }

    @Test
    void aFullBufferRefusesRecordsUntilEarlierOnesEnd() {
        cluster.createTopic("orders", 1);
        String large = "x".repeat(90_000);
        producer.send(0, large);
        producer.send(0, large);

        assertThatThrownBy(() -> producer.send(0, large))
                .isInstanceOf(MillraceException.TimedOut.class)
                .hasMessageContaining("buffer of 200000 bytes stayed full");
        arrived().get(0).succeed(0);
        cluster.transport.advance(0);

        assertThat(producer.send(0, large)).isNotDone();
    }

    @Test
    void aFlushWaitsOnlyForEarlierRecords() {
        cluster.createTopic("orders", 1, 2);
        producer.send(0, "a");
        CompletableFuture<?> flushed = producer.dispatcher.flushed();
        producer.send(1, "b");
        assertThat(flushed).isNotDone();

        arrived().get(0).succeed(0);
        cluster.transport.advance(0);

        assertThat(flushed).isCompleted();
    }
}
