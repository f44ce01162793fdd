package dev.millrace.broker;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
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
import org.jspecify.annotations.Nullable;

/**
 * The answer to one poll, read cursor by cursor within its byte limit. Cached batches are copied, so that a reader that
 * stalls cannot pin the cache; the others come from disk, one read at a time.
 */
final class Gathering {
    /** A cursor's part of the answer, and the cursor's count of moves when it was read. */
    record Part(Cursor cursor, int moves, Fetched fetched) {}

    private record Reading(Cursor cursor, PartitionLeader leader, int limit) {}

    /** For one cursor. If they bring no record, the reader gets the last empty batch, and asks again from its end. */
    private static final int READS_MAX = 64;

    private static final Failure IN_DOUBT = ErrorCode.NOT_LEADER.because(
            "the offset is past this broker's log, and the controller has not confirmed that it still leads");

    private final BrokerParts broker;
    private final Iterator<Cursor> cursors;
    private final Runnable onComplete;
    private final List<Part> parts = new ArrayList<>();
    private int bytesLeft;
    private boolean hasBatches;
    private boolean taken;

    /** Whether the node has caught up with the controller; null until that is needed. */
    private @Nullable Boolean caughtUp;

    /** The one whose disk is being read. */
    private @Nullable PartitionLeader awaited;

    Gathering(BrokerParts broker, List<Cursor> cursors, int maxBytes, Runnable onComplete) {
        this.broker = broker;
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

    /** Whether it waits for the disk of a leader that has resigned, perhaps because that disk has stalled. */
    boolean waitsInVain() {
        return awaited != null && awaited.hasResigned();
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
            return fail(cursor, source.failure());
        }
        PartitionLeader leader = source.value();
        int limit = Math.min(cursor.maxBytes(), bytesLeft);
        if (!cursor.hasRecords(leader) || (hasBatches && limit < Batch.HEADER_BYTES)) {
            addNothing(cursor, leader);
            return true;
        }
        return readFrom(cursor.offset(), new Reading(cursor, leader, limit), READS_MAX);
    }

    /**
     * Clients give up an offset that is out of range. One past the end may come from a successor of which this leader has
     * yet to hear, so it asks the controller first.
     */
    private boolean fail(Cursor cursor, Failure why) {
        if (cursor.isPastTheEnd() && caughtUp == null) {
            broker.session().catchUp(answer -> {
                caughtUp = answer;
                if (!taken && (cursor.isRemoved() || read(cursor))) {
                    proceed();
                }
            });
            return false;
        }
        Failure told = cursor.isPastTheEnd() && Boolean.FALSE.equals(caughtUp) ? IN_DOUBT : why;
        parts.add(new Part(cursor, cursor.moves(), Fetched.failed(cursor.partition, told)));
        return true;
    }

    static Batches copyCached(Log log, long offset, long end, int limit) {
        long size = Math.min(limit, log.cachedBytes(offset, end));
        ByteBuf copy = PooledByteBufAllocator.DEFAULT.directBuffer((int) size);
        return new Batches(copy, log.readCached(offset, end, limit, copy::writeBytes));
    }

    /** Reads on over a gap, until it has a record to give. False if that goes on in the background. */
    private boolean readFrom(long offset, Reading reading, int readsLeft) {
        Log log = reading.leader.log();
        long end = reading.leader.highWatermark();
        if (log.isCached(offset)) {
            return accept(copyCached(log, offset, end, reading.limit), reading, readsLeft);
        }
        int moves = reading.cursor.moves();
        awaited = reading.leader;
        log.readStored(offset, end, reading.limit, read -> {
            int bytes = read.isOk() ? read.value().bytes().readableBytes() : 0;
            broker.backfill().afterRead(bytes, () -> {
                awaited = null;
                if (acceptStored(read, reading, moves, readsLeft) && !taken) {
                    proceed();
                }
            });
        });
        return false;
    }

    private boolean acceptStored(Result<Batches> read, Reading reading, int moves, int readsLeft) {
        Cursor cursor = reading.cursor;
        boolean isWanted = !taken && cursor.moves() == moves && !reading.leader.hasResigned();
        boolean isDeleted = isWanted && cursor.offset() < reading.leader.log().start();
        if (read.isOk() && isWanted && !isDeleted) {
            return accept(read.value(), reading, readsLeft);
        } else if (read.isOk()) {
            read.value().bytes().release();
        }
        if (isDeleted) {
            return read(cursor);
        } else if (isWanted) {
            parts.add(new Part(cursor, moves, Fetched.failed(cursor.partition, read.failure())));
        }
        return true;
    }

    private boolean accept(Batches batches, Reading reading, int readsLeft) {
        if (Gaps.skip(batches, reading.cursor.offset())
                || batches.end() >= reading.leader.highWatermark()
                || readsLeft == 1) {
            add(reading.cursor, reading.leader, reading.limit, batches);
            return true;
        }
        batches.bytes().release();
        return readFrom(batches.end(), reading, readsLeft - 1);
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
                cursor.partition, null, leader.start().told(), leader.highWatermark(), batches.bytes(), batches.end());
        parts.add(new Part(cursor, cursor.moves(), fetched));
    }
}
