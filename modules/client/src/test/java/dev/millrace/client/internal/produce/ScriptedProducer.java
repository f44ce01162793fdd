package dev.millrace.client.internal.produce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.Acks;
import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.internal.cluster.ScriptedCluster;
import dev.millrace.records.Codec;
import java.util.concurrent.CompletableFuture;

/** A producer of the topic "orders" on a scripted cluster. It never waits for memory. */
final class ScriptedProducer {
    static final int BUFFER_BYTES = 200_000;
    static final long LINGER_MS = 5;
    /** No two records fit in a batch of this size. */
    static final int ONE_RECORD = 1;

    final Dispatcher dispatcher;
    private final ScriptedCluster cluster;

    ScriptedProducer(ScriptedCluster cluster, int batchBytes, long deliveryTimeoutMs) {
        this.cluster = cluster;
        var settings =
                new ProducerSettings(Acks.ALL, Codec.LZ4, batchBytes, BUFFER_BYTES, LINGER_MS, deliveryTimeoutMs);
        this.dispatcher = new Dispatcher(cluster.transport, cluster.requests, cluster.view, settings, 0);
    }

    static NewRecord record(String value) {
        return NewRecord.of("orders", null, value.getBytes(UTF_8));
    }

    /** Also lets the transport's thread run. */
    CompletableFuture<Receipt> send(int partition, String value) {
        CompletableFuture<Receipt> receipt = append(record(value).withPartition(partition));
        cluster.transport.advance(0);
        return receipt;
    }

    CompletableFuture<Receipt> append(NewRecord record) {
        TopicBuffer topic = dispatcher.topic("orders");
        try {
            return (topic == null ? cluster.await(dispatcher.lookUp("orders")) : topic).append(record, 0, 0);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static MillraceException failureOf(CompletableFuture<Receipt> receipt) {
        assertThat(receipt).isCompletedExceptionally();
        return (MillraceException) receipt.handle((value, failure) -> failure).join();
    }
}
