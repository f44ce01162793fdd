package dev.millrace.client.internal.consume;

import dev.millrace.client.MillraceException;
import dev.millrace.client.StoredRecord;
import dev.millrace.proto.ApiErrors;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.v1.Error;
import dev.millrace.records.Batch;
import dev.millrace.records.MalformedBatchException;
import dev.millrace.records.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The prefetched chunks, in order of arrival. The transport's thread adds; the polling thread checks and decodes. */
public final class Inbox {
    private final int limitBytes;
    private final Runnable onRoom;
    private final BlockingQueue<Chunk> chunks = new LinkedBlockingQueue<>();
    private final AtomicLong heldBytes = new AtomicLong();

    private final RecordCursor cursor = new RecordCursor();
    private @Nullable Chunk current;
    private ByteBuffer batches = ByteBuffer.allocate(0);
    /** What ends the current chunk. It stays until its reading is cancelled, so nothing is skipped unasked. */
    private @Nullable Error failure;

    /** {@code onRoom} runs on the polling thread when a full inbox is no longer full. */
    Inbox(int limitBytes, Runnable onRoom) {
        this.limitBytes = limitBytes;
        this.onRoom = onRoom;
    }

    void add(Chunk chunk) {
        heldBytes.addAndGet(chunk.weightBytes());
        chunks.add(chunk);
    }

    boolean isFull() {
        return heldBytes.get() >= limitBytes;
    }

    /**
     * Waits for a chunk only if there is none. The result may be empty before the wait is over.
     *
     * @throws MillraceException if a failure is next in line; the records before it are returned first
     */
    public List<StoredRecord> take(int maxRecords, long waitNanos) throws InterruptedException {
        List<StoredRecord> records = new ArrayList<>();
        for (Chunk chunk = head(waitNanos); chunk != null && records.size() < maxRecords; chunk = head(0)) {
            if (chunk.reading().isCancelled() || (failure == null && decode(chunk, records, maxRecords))) {
                drop(chunk);
            } else if (failure != null && records.isEmpty()) {
                throw MillraceException.of(failure, chunk.reading().partition());
            } else {
                break;
            }
        }
        return records;
    }

    private @Nullable Chunk head(long waitNanos) throws InterruptedException {
        if (current == null) {
            // Only the first look may throw: after it, records have been taken that would be lost.
            current = waitNanos > 0 ? chunks.poll(waitNanos, TimeUnit.NANOSECONDS) : chunks.poll();
            if (current != null) {
                batches = current.open();
                failure = current.failure();
            }
        }
        return current;
    }

    private void drop(Chunk chunk) {
        current = null;
        cursor.release();
        long left = heldBytes.addAndGet(-chunk.weightBytes());
        if (left < limitBytes && left + chunk.weightBytes() >= limitBytes) {
            onRoom.run();
        }
    }

    /** True if the chunk is used up; false if the list is full, or a batch is damaged. */
    private boolean decode(Chunk chunk, List<StoredRecord> records, int maxRecords) {
        Reading reading = chunk.reading();
        reading.position = Math.max(reading.position, chunk.offset());
        try {
            while (records.size() < maxRecords && failure == null) {
                if (cursor.next()) {
                    if (cursor.offset() >= reading.position) {
                        records.add(new StoredRecord(
                                reading.partition(),
                                cursor.offset(),
                                cursor.timestamp(),
                                cursor.copyKey(),
                                cursor.copyValue(),
                                cursor.headers()));
                        reading.position = cursor.offset() + 1;
                    }
                } else if (batches.hasRemaining()) {
                    openBatch(reading);
                } else {
                    reading.position = Math.max(reading.position, chunk.nextOffset());
                    return true;
                }
            }
        } catch (MalformedBatchException e) {
            failure = damage(reading, e.failure().message());
        }
        return false;
    }

    private void openBatch(Reading reading) {
        Batch batch = Batch.fitsAt(batches, batches.position()) ? Batch.at(batches, batches.position()) : null;
        if (batch == null || !batch.isIntact()) {
            failure = damage(reading, "a batch is cut short or fails its checksum");
            return;
        }
        batches.position(batches.position() + batch.sizeBytes());
        if (!batch.isControl()) {
            cursor.open(batch);
        }
    }

    private static Error damage(Reading reading, String cause) {
        return ApiErrors.toError(
                ErrorCode.CORRUPT_BATCH.because(
                        "at offset " + reading.position + ", " + cause + "; seek there to fetch it again"),
                false);
    }
}
