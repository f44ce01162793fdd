package dev.millrace.broker;

import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import org.jspecify.annotations.Nullable;

/**
 * What a poll has to say of one partition.
 *
 * @param batches whole and perhaps none; the first may start before the offset asked for. The receiver releases them
 * @param nextOffset the offset after the batches
 */
public record Fetched(
        PartitionId partition,
        @Nullable Failure failure,
        long logStart,
        long highWatermark,
        ByteBuf batches,
        long nextOffset) {
    public static Fetched failed(PartitionId partition, Failure failure) {
        return new Fetched(partition, failure, -1, -1, Unpooled.EMPTY_BUFFER, -1);
    }
}
