package dev.millrace.client.internal.produce;

import static dev.millrace.client.internal.produce.ScriptedProducer.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.Receipt;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** A producer against model logs, while sendings are delayed, reordered, refused and cut off, and leaders change. */
class DeliveryPropertyTest {
    private static final int PARTITIONS = 3;

    /** A log that checks sequences as a leader does, and accepts any from a producer that it does not know. */
    private static final class ModelLog {
        final List<String> values = new ArrayList<>();
        private final TreeMap<Integer, Integer> recentOffsets = new TreeMap<>();
        private int epoch = -1;
        private int nextSequence;

        Result<Integer> append(Sending sending) {
            Batch batch = sending.batch();
            if (batch.producerEpoch() < epoch) {
                return ErrorCode.STALE_PRODUCER_EPOCH.because("").asResult();
            }
            boolean newEpoch = batch.producerEpoch() > epoch;
            if (!newEpoch && recentOffsets.containsKey(batch.baseSequence())) {
                return Result.ok(recentOffsets.get(batch.baseSequence()));
            }
            if (epoch >= 0 && batch.baseSequence() != (newEpoch ? 0 : nextSequence)) {
                return ErrorCode.OUT_OF_ORDER_SEQUENCE.because("").asResult();
            }
            if (newEpoch) {
                recentOffsets.clear();
            } else if (recentOffsets.size() == 5) {
                recentOffsets.pollFirstEntry();
            }
            int offset = values.size();
            recentOffsets.put(batch.baseSequence(), offset);
            epoch = batch.producerEpoch();
            nextSequence = batch.nextSequence();
            values.addAll(sending.values());
            return Result.ok(offset);
        }
    }

    private static final class Run {
        final ScriptedCluster cluster = new ScriptedCluster();
        final List<ModelLog> logs =
                Stream.generate(ModelLog::new).limit(PARTITIONS).toList();
        final List<CompletableFuture<Receipt>> receipts = new ArrayList<>();
        /** It outlives its stream: what was sent may arrive long after its sender has given up on it. */
        final List<Sending> network = new ArrayList<>();

        final ScriptedProducer producer;
        final Random random;
        final boolean batchesMayFail;

        Run(long seed, boolean batchesMayFail) {
            this.random = new Random(seed);
            this.batchesMayFail = batchesMayFail;
            this.producer =
                    new ScriptedProducer(cluster, random.nextBoolean() ? 1 : 400, batchesMayFail ? 300 : 600_000);
            cluster.createTopic("orders", 1, 1, 2);
            IntStream.range(0, 600).forEach(step -> step());
            heal();
        }

        private void step() {
            int choice = random.nextInt(100);
            if (choice < 35) {
                receipts.add(producer.send(random.nextInt(PARTITIONS), Integer.toString(receipts.size())));
            } else if (choice < 38) {
                cluster.elect(
                        "orders",
                        random.nextInt(PARTITIONS),
                        random.nextInt(5) == 0 ? TopicView.NO_LEADER : 1 + random.nextInt(3));
            } else if (choice < 48) {
                cluster.transport.advance(random.nextInt(60));
            } else if (!network.isEmpty()) {
                misdeliver(network.remove(
                        random.nextInt(4) == 0
                                ? random.nextInt(network.size())
                                : network.size() - 1 - random.nextInt(Math.min(3, network.size()))));
            }
            network.addAll(Sending.arrivedAt(cluster));
        }

        private void misdeliver(Sending sending) {
            switch (random.nextInt(16)) {
                case 0 -> sending.refuse(ErrorCode.NOT_LEADER);
                case 1 -> sending.refuse(batchesMayFail ? ErrorCode.INVALID_BATCH : ErrorCode.NOT_ENOUGH_REPLICAS);
                case 2 -> sending.leaveInDoubt();
                case 3 -> {
                    logs.get(sending.append().getPartition()).append(sending);
                    sending.leaveInDoubt();
                }
                case 4 -> {
                    network.add(sending);
                    sending.stream().breakOff();
                }
                default -> deliver(sending);
            }
        }

        private void deliver(Sending sending) {
            Result<Integer> result = logs.get(sending.append().getPartition()).append(sending);
            if (result.isOk()) {
                sending.succeed(result.value());
            } else {
                sending.refuse(result.failure().code());
            }
        }

        private void heal() {
            IntStream.range(0, PARTITIONS).forEach(partition -> cluster.elect("orders", partition, 3));
            for (int round = 0; round < 300; round++) {
                network.addAll(Sending.arrivedAt(cluster));
                network.forEach(this::deliver);
                network.clear();
                cluster.transport.advance(10);
            }
        }
    }

    @Property(tries = 200, seed = "1")
    void everyOutcomeIsTrueAndNothingRepeatsOrIsReordered(@ForAll long seed, @ForAll boolean batchesMayFail) {
        var run = new Run(seed, batchesMayFail);

        Set<String> written = new HashSet<>();
        for (ModelLog log : run.logs) {
            assertThat(log.values.stream().map(Integer::valueOf).toList())
                    .isSorted()
                    .doesNotHaveDuplicates();
            written.addAll(log.values);
        }
        for (int i = 0; i < run.receipts.size(); i++) {
            CompletableFuture<Receipt> receipt = run.receipts.get(i);
            assertThat(receipt).isDone();
            if (!batchesMayFail || !receipt.isCompletedExceptionally()) {
                assertThat(run.logs
                                .get(receipt.join().partition().index())
                                .values
                                .get((int) receipt.join().offset()))
                        .isEqualTo(Integer.toString(i));
            } else if (!failureOf(receipt).isOutcomeUnknown()) {
                assertThat(written).doesNotContain(Integer.toString(i));
            }
        }
        assertAllMemoryIsFree(run.producer);
    }

    /** Two records that, with what they are charged, take the whole buffer. */
    private static void assertAllMemoryIsFree(ScriptedProducer producer) {
        long overheadBytes = PendingBatch.OVERHEAD_BYTES + BatchBuilder.maxRecordBytes(null, null, List.of());
        String half = "x".repeat((int) (ScriptedProducer.BUFFER_BYTES / 2 - overheadBytes));
        assertThat(producer.send(0, half)).isNotDone();
        assertThat(producer.send(1, half)).isNotDone();
        assertThatThrownBy(() -> producer.send(2, "")).hasMessageContaining("stayed full");
    }
}
