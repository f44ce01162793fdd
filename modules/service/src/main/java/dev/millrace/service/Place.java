package dev.millrace.service;

import dev.millrace.broker.Fetched;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A routed subscription's place in one partition, and the news of it that no poll has taken yet. */
final class Place {
    final PartitionId partition;
    int callerEpoch;
    long offset;
    int maxBytes;

    /** Null while it has no leg. */
    @Nullable
    Route route;

    private @Nullable Fetched news;
    private long listedLogStart = -1;
    private long listedHighWatermark = -1;

    Place(PartitionId partition) {
        this.partition = partition;
    }

    /** The same offsets, for a reader who is at {@code offset}. */
    static Fetched withoutBatches(Fetched fetched, long offset) {
        return new Fetched(
                fetched.partition(), null, fetched.logStart(), fetched.highWatermark(), Unpooled.EMPTY_BUFFER, offset);
    }

    /** Whether it has batches or a failure, which end a poll's wait. */
    boolean isUrgent() {
        return news != null && (news.failure() != null || news.batches().isReadable());
    }

    boolean isWorthListing() {
        return news != null
                && (isUrgent() || news.logStart() != listedLogStart || news.highWatermark() != listedHighWatermark);
    }

    int newsBytes() {
        return news == null ? 0 : news.batches().readableBytes();
    }

    void replaceNews(@Nullable Fetched later) {
        if (news != null) {
            news.batches().release();
        }
        news = later;
    }

    /** What is left of the news once the place has moved. */
    @Nullable
    Fetched newsAfterSeek() {
        return news == null || news.failure() != null ? null : withoutBatches(news, offset);
    }

    /** Hands over the news, cut down to the limit, or to its first batch. */
    Fetched takeNews(int limitBytes) {
        Fetched taken = news;
        if (taken == null) {
            throw new IllegalStateException("no news of " + partition);
        }
        news = null;
        listedLogStart = taken.logStart();
        listedHighWatermark = taken.highWatermark();
        return taken.batches().readableBytes() <= limitBytes ? taken : cut(taken, limitBytes);
    }

    private static Fetched cut(Fetched whole, int limitBytes) {
        ByteBuffer bytes = whole.batches().nioBuffer().slice();
        int last = 0;
        int end = Batch.sizeAt(bytes, 0);
        while (end < bytes.limit() && end + Batch.sizeAt(bytes, end) <= limitBytes) {
            last = end;
            end += Batch.sizeAt(bytes, end);
        }
        ByteBuf kept = whole.batches().slice(whole.batches().readerIndex(), end);
        long nextOffset = Batch.at(bytes, last).endOffset();
        return new Fetched(whole.partition(), null, whole.logStart(), whole.highWatermark(), kept, nextOffset);
    }
}
