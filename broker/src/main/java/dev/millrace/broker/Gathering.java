package dev.millrace.broker;

import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.storage.Batches;
import dev.millrace.storage.Log;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * The answer to one poll, read cursor by cursor within its byte limit. Cached batches are copied, so that a reader that
 * stalls cannot pin the cache; the others come from disk, one read at a time.
 */
final class Gathering {
    /** A cursor's part of the answer, and the cursor's count of moves when it was read. */
    record Part(Cursor cursor, int moves, Fetched fetched) {}

    private final Iterator<Cursor> cursors;
    private final Runnable onComplete;
    private final List<Part> parts = new ArrayList<>();
    private int bytesLeft;
    private boolean hasBatches;
    private boolean taken;

    Gathering(List<Cursor> cursors, int maxBytes, Runnable onComplete) {
        this.cursors = cursors.iterator();
        this.bytesLeft = maxBytes;
        this.onComplete = onComplete;
    }

    void proceed() {
        while (cursors.hasNext()) {
            Cursor cursor = cursors.next();
            if (!cursor.isRemoved() && !read(cursor)) {
                return;
            }
        }
        onComplete.run();
    }

    /** What has been read so far. Nothing more is. */
    List<Part> take() {
        taken = true;
        return parts;
    }

    /** False if the read goes on in the background. */
    private boolean read(Cursor cursor) {
        Result<PartitionLeader> source = cursor.source();
        if (!source.isOk()) {
            parts.add(new Part(cursor, cursor.moves(), Fetched.failed(cursor.partition, source.failure())));
            return true;
        }
        PartitionLeader leader = source.value();
        int limit = Math.min(cursor.maxBytes(), bytesLeft);
        if (cursor.offset() >= leader.highWatermark() || (hasBatches && limit < Batch.HEADER_BYTES)) {
            addNothing(cursor, leader);
        } else if (leader.log().isCached(cursor.offset())) {
            add(cursor, leader, limit, copyCached(leader.log(), cursor.offset(), leader.highWatermark(), limit));
        } else {
            readStored(cursor, leader, limit);
            return false;
        }
        return true;
    }

    static Batches copyCached(Log log, long offset, long end, int limit) {
        long size = Math.min(limit, log.cachedBytes(offset, end));
        ByteBuf copy = PooledByteBufAllocator.DEFAULT.directBuffer((int) size);
        return new Batches(copy, log.readCached(offset, end, limit, copy::writeBytes));
    }

    private void readStored(Cursor cursor, PartitionLeader leader, int limit) {
        int moves = cursor.moves();
        leader.log().readStored(cursor.offset(), leader.highWatermark(), limit, read -> {
            if (taken || cursor.moves() != moves || leader.hasResigned()) {
                if (read.isOk()) {
                    read.value().bytes().release();
                }
            } else if (read.isOk()) {
                add(cursor, leader, limit, read.value());
            } else {
                parts.add(new Part(cursor, moves, Fetched.failed(cursor.partition, read.failure())));
            }
            if (!taken) {
                proceed();
            }
        });
    }

    /**
     * Only the first batch of an answer may break the limit. A cursor that is passed over goes first next time. What
     * was read for it counts all the same, or a nearly full answer would go on to read a batch of every partition.
     */
    private void add(Cursor cursor, PartitionLeader leader, int limit, Batches batches) {
        int size = batches.bytes().readableBytes();
        bytesLeft = Math.max(0, bytesLeft - size);
        if (hasBatches && size > limit) {
            batches.bytes().release();
            addNothing(cursor, leader);
        } else {
            hasBatches = true;
            list(cursor, leader, batches);
        }
    }

    private void addNothing(Cursor cursor, PartitionLeader leader) {
        if (cursor.hasUnlistedOffsets(leader)) {
            list(cursor, leader, new Batches(Unpooled.EMPTY_BUFFER, cursor.offset()));
        }
    }

    private void list(Cursor cursor, PartitionLeader leader, Batches batches) {
        var fetched = new Fetched(
                cursor.partition, null, leader.log().start(), leader.highWatermark(), batches.bytes(), batches.end());
        parts.add(new Part(cursor, cursor.moves(), fetched));
    }
}
