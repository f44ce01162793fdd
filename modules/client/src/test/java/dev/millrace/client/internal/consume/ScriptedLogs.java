package dev.millrace.client.internal.consume;

import com.google.protobuf.ByteString;
import dev.millrace.client.internal.transport.ScriptedTransport;
import dev.millrace.client.internal.transport.ScriptedTransport.Exchange;
import dev.millrace.proto.v1.LogServiceGrpc;
import dev.millrace.proto.v1.PartitionRecords;
import dev.millrace.proto.v1.SubscribeRequest;
import dev.millrace.proto.v1.SubscribeResponse;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.util.List;
import java.util.stream.IntStream;

/** The leaders' side of subscriptions to the topic "orders". */
public final class ScriptedLogs {
    public static final int LEADER_EPOCH = 7;

    private final ScriptedTransport transport;

    public ScriptedLogs(ScriptedTransport transport) {
        this.transport = transport;
    }

    public static PartitionRecords.Builder news(int partition) {
        return PartitionRecords.newBuilder().setTopic("orders").setPartition(partition);
    }

    /** Of records of some 100 bytes. */
    public static PartitionRecords.Builder batch(int partition, long baseOffset, int records) {
        var builder = new BatchBuilder();
        IntStream.range(0, records).forEach(i -> builder.append(0, null, new byte[100]));
        Batch batch = builder.build(Codec.NONE);
        batch.place(baseOffset, LEADER_EPOCH);
        return news(partition)
                .setBatches(ByteString.copyFrom(batch.bytes()))
                .setOffset(baseOffset)
                .setNextOffset(batch.endOffset());
    }

    public List<Exchange<SubscribeRequest, SubscribeResponse>> streams() {
        transport.advance(0);
        return transport.openCalls(LogServiceGrpc.getSubscribeMethod());
    }

    /** Such as {@code node1 [0@5, 1@start]}. */
    public List<String> subscriptions() {
        return streams().stream()
                .map(stream -> stream.node.host() + " "
                        + stream.requests.element().getSourcesList().stream()
                                .map(source -> source.getPartition() + "@"
                                        + (source.hasOffset() ? source.getOffset() : "start"))
                                .toList())
                .toList();
    }

    /** On the oldest stream. */
    public void answer(PartitionRecords.Builder news) {
        streams()
                .get(0)
                .answer(SubscribeResponse.newBuilder().addPartitions(news).build());
        transport.advance(0);
    }
}
