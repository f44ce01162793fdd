package dev.millrace.cli.sdk;

import static dev.millrace.cli.sdk.Reads.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.TestCluster;
import dev.millrace.client.Consumer;
import dev.millrace.client.GroupConsumer;
import dev.millrace.client.Millrace;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Producer;
import dev.millrace.client.Receipt;
import dev.millrace.client.StoredRecord;
import dev.millrace.client.TopicSpec;
import dev.millrace.proto.v1.Partition;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class FailoverTest {
    private static final int PARTITIONS = 6;

    @Test
    void eachRecordIsReadOnceAndInOrderThoughItsLeaderStopsUnderLoad() {
        // The client knows only node 1 at first, so that is also the node that it watches.
        try (var cluster = TestCluster.start(3);
                var millrace = Millrace.connect(cluster.grpcAddress(1).toString())) {
            millrace.admin()
                    .createTopic(TopicSpec.named("orders").partitions(PARTITIONS))
                    .await();
            assertThat(millrace.admin()
                            .describeTopic("orders")
                            .await()
                            .getTopic()
                            .getPartitionsList())
                    .map(Partition::getLeader)
                    .contains(1);
            Consumer consumer = millrace.consumer();
            consumer.assign(consumer.partitionsOf("orders"));
            var stopSending = new AtomicBoolean();
            Producer producer = millrace.producerBuilder().bufferBytes(32 << 10).build();
            var sending = CompletableFuture.supplyAsync(
                    () -> sendUntil(stopSending, producer), task -> new Thread(task).start());

            List<StoredRecord> read = new ArrayList<>();
            try {
                read.addAll(Reads.atLeast(1_000, consumer));
                cluster.stopNode(1);
                read.addAll(Reads.atLeast((int) endOfAll(consumer) + 1_000 - read.size(), consumer));
            } finally {
                stopSending.set(true);
            }
            List<Receipt> receipts =
                    sending.join().stream().map(CompletableFuture::join).toList();
            read.addAll(Reads.atLeast(receipts.size() - read.size(), consumer));

            assertThat(endOfAll(consumer)).isEqualTo(receipts.size());
            var next = new int[PARTITIONS];
            for (StoredRecord record : read) {
                int index = record.partition().index();
                int number = PARTITIONS * next[index]++ + index;
                assertThat(Reads.text(record)).isEqualTo(Integer.toString(number));
                assertThat(receipts.get(number)).isEqualTo(new Receipt(record.partition(), record.offset()));
            }
        }
    }

    @Test
    void aMemberKeepsItsPartitionsAndCommitsThoughItsCoordinatorStops() {
        try (var cluster = TestCluster.start(3);
                var millrace = Millrace.connect(cluster.grpcBootstrap())) {
            millrace.admin()
                    .createTopic(TopicSpec.named("orders").partitions(1))
                    .await();
            Producer producer = millrace.producer();
            List<String> changes = new ArrayList<>();
            GroupConsumer member = millrace.groupConsumerBuilder("billing")
                    .topics("orders")
                    .onAssigned((self, partitions) -> changes.add("assigned"))
                    .onLost((self, partitions) -> changes.add("lost"))
                    .build();
            producer.send("orders", null, bytes("before")).join();
            Reads.atLeast(1, member);

            cluster.stopNode(millrace.admin().describeGroup("billing").await().getCoordinator());
            producer.send("orders", null, bytes("after")).join();

            assertThat(Reads.atLeast(1, member)).map(Reads::text).containsExactly("after");
            member.commit();
            assertThat(millrace.admin().groupOffsets("billing").await().values())
                    .containsExactly(2L);
            assertThat(changes).containsExactly("assigned");
        }
    }

    private static List<CompletableFuture<Receipt>> sendUntil(AtomicBoolean stop, Producer producer) {
        List<CompletableFuture<Receipt>> receipts = new ArrayList<>();
        for (int number = 0; !stop.get(); number++) {
            receipts.add(
                    producer.send(NewRecord.of("orders", null, bytes(number)).withPartition(number % PARTITIONS)));
        }
        return receipts;
    }

    private static long endOfAll(Consumer consumer) {
        return consumer.endOffsets(consumer.assignment()).values().stream()
                .mapToLong(Long::longValue)
                .sum();
    }
}
