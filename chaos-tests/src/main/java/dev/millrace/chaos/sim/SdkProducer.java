package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.Sender;
import dev.millrace.client.Acks;
import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.internal.produce.Dispatcher;
import dev.millrace.client.internal.produce.ProducerSettings;
import dev.millrace.client.internal.produce.TopicBuffer;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Codec;
import dev.millrace.records.Header;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The SDK's producer, writing bursts of records to every partition of a topic with {@code acks=all}. */
final class SdkProducer {
    private static final Logger LOG = LoggerFactory.getLogger(SdkProducer.class);
    private static final int PENDING_MAX = 100;
    private static final int BURST_MAX = 8;
    private static final int BUFFER_BYTES = 32 << 20;

    private final SdkClient client;
    private final Ledger ledger;
    private final Topic topic;
    private final RandomGenerator random;
    private final long periodMs;
    private final Map<PartitionId, Sender> senders = new HashMap<>();
    /** The highest value that each partition has acknowledged. */
    private final Map<PartitionId, Integer> acknowledged = new HashMap<>();

    private final Map<PartitionId, Integer> pending = new HashMap<>();
    private boolean stopped;

    SdkProducer(SdkClient client, Ledger ledger, Topic topic, long periodMs) {
        this.client = client;
        this.ledger = ledger;
        this.topic = topic;
        this.random = client.random();
        this.periodMs = periodMs;
        var settings = new ProducerSettings(
                Acks.ALL,
                random.nextInt(8) == 0 ? Codec.LZ4 : Codec.NONE,
                1024 << random.nextInt(8),
                BUFFER_BYTES,
                random.nextInt(3) * 5L,
                1_000L << random.nextInt(7));
        var dispatcher = new Dispatcher(client.transport, client.requests, client.view, settings, 0);
        client.insist(() -> dispatcher.lookUp(topic.name()), this::tick);
    }

    /** Whether the partition has acknowledged this value of the history, or a later one. */
    boolean hasWrittenSince(PartitionId partition, int value) {
        return acknowledged.getOrDefault(partition, -1) >= value;
    }

    void stop() {
        stopped = true;
    }

    /** Whether every record has its outcome. */
    boolean isIdle() {
        return pending.values().stream().allMatch(count -> count == 0);
    }

    private void tick(TopicBuffer buffer) {
        if (stopped) {
            return;
        }
        for (int burst = random.nextInt(BURST_MAX); burst > 0; burst--) {
            var partition = new PartitionId(topic.id(), random.nextInt(buffer.partitionCount()));
            if (pending.getOrDefault(partition, 0) < PENDING_MAX) {
                send(buffer, ledger.account(partition));
            }
        }
        client.transport.schedule(random.nextLong(2 * periodMs), () -> tick(buffer));
    }

    private void send(TopicBuffer buffer, Ledger.Account account) {
        int value = senders.computeIfAbsent(account.id, id -> account.partition.orderedSender(client.machine.name()))
                .send();
        Payload payload = account.payload(value, Payload.randomSize(random));
        var record = NewRecord.of(topic.name(), payload.key, payload.body).withPartition(account.id.index());
        for (Header header : payload.headers) {
            record = record.withHeader(header.name(), header.value());
        }
        pending.merge(account.id, 1, Integer::sum);
        client.when(
                append(buffer, record, payload.timestampMs),
                receipt -> {
                    pending.merge(account.id, -1, Integer::sum);
                    acknowledged.merge(account.id, value, Math::max);
                    account.acknowledged(value, receipt.offset());
                },
                failure -> {
                    pending.merge(account.id, -1, Integer::sum);
                    LOG.info("Value {} failed: {}", value, failure.getMessage());
                    account.failed(value, failure.isOutcomeUnknown());
                });
    }

    private static CompletableFuture<Receipt> append(TopicBuffer buffer, NewRecord record, long timestampMs) {
        try {
            return buffer.append(record, timestampMs, 0);
        } catch (MillraceException refusal) {
            return CompletableFuture.failedFuture(refusal);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
