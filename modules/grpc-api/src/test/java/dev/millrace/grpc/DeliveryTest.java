package dev.millrace.grpc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Fetched;
import dev.millrace.proto.v1.Record;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.records.RecordCursor;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A log that starts at 2, inside its first batch, and has nothing left from 4 up to its end at 10. */
class DeliveryTest {
    private static Delivery from(long offset) {
        var builder = new BatchBuilder();
        IntStream.range(0, 4).forEach(i -> builder.append(i, null, new byte[1]));
        ByteBuf batches = Unpooled.buffer()
                .writeBytes(builder.build(Codec.LZ4).bytes())
                .writeBytes(Batch.filler(4, 10, 0, Batch.NO_TIMESTAMP).bytes());
        return new Delivery(new Fetched(ScriptedPartition.ID, null, 2, 10, batches, 10), offset);
    }

    @Test
    @Tag("A28")
    void batchesHoldNoRecordBelowTheStart() {
        try (Delivery delivery = from(2)) {
            ByteBuffer batches = ByteBuffer.wrap(delivery.takeBatches().toByteArray());
            Batch first = Batch.at(batches, 0);
            var records = new RecordCursor(first);

            assertThat(first.isIntact() && records.next()).isTrue();
            assertThat(records.offset()).isEqualTo(2);
            assertThat(Batch.at(batches, first.sizeBytes()).endOffset()).isEqualTo(10);
        }
    }

    @Test
    @Tag("B12")
    void theNextOffsetIsPastTheGapThatFollowsTheLastRecord() {
        try (Delivery delivery = from(3)) {
            List<Record> records = new ArrayList<>();

            delivery.takeRecords(1 << 20, 1, true, records::add);

            assertThat(records).map(Record::getOffset).containsExactly(3L);
            assertThat(delivery.offset()).isEqualTo(10);
        }
    }
}
