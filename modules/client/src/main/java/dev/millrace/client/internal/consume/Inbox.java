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
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The prefetched chunks, in order of arrival. The transport's thread adds; the polling thread checks and decodes. */
public final class Inbox {
    private final int limitBytes;
    private final Runnable onArrival;
    private final Runnable onRoom;
    private final Queue<Chunk> chunks = new ConcurrentLinkedQueue<>();
    private final AtomicLong heldBytes = new AtomicLong();

    /** Chunks whose turn came while their readings were paused. They still count towards the limit. */
    private final Deque<Chunk> setAside = new ArrayDeque<>();
    /** Those that were set aside, and now go before the others. */
    private final Deque<Chunk> putBack = new ArrayDeque<>();

    private final RecordCursor cursor = new RecordCursor();
    private int batchLeaderEpoch;
    private @Nullable Chunk current;
    private ByteBuffer batches = ByteBuffer.allocate(0);
    /** What ends the current chunk. It stays until its reading is cancelled, so nothing is skipped unasked. */
    private @Nullable Error failure;

    /** {@code onRoom} runs on the polling thread when a full inbox is no longer full. */
    Inbox(int limitBytes, Runnable onArrival, Runnable onRoom) {
        this.limitBytes = limitBytes;
        this.onArrival = onArrival;
        this.onRoom = onRoom;
    }

    void add(Chunk chunk) {
        heldBytes.addAndGet(chunk.weightBytes());
        chunks.add(chunk);
        onArrival.run();
    }

    boolean isFull() {
        return heldBytes.get() >= limitBytes;
    }

    boolean hasSetAside() {
        return !setAside.isEmpty();
    }

    /** A reading has been resumed or cancelled, so what was set aside is next in line again. */
    void reconsider() {
        while (!setAside.isEmpty()) {
            putBack.addFirst(setAside.removeLast());
        }
    }

    /**
     * What is there, perhaps nothing.
     *
     * @throws MillraceException if a failure is next in line; the records before it are returned first
     */
    public List<StoredRecord> take(int maxRecords) {
        List<StoredRecord> records = new ArrayList<>();
        for (Chunk chunk = head(); chunk != null && records.size() < maxRecords; chunk = head()) {
            if (chunk.reading().isCancelled()) {
                drop(chunk);
            } else if (chunk.reading().paused) {
                setAside.add(chunk);
                putDown();
            } else if (failure == null && decode(chunk, records, maxRecords)) {
                drop(chunk);
            } else if (failure != null && records.isEmpty()) {
                throw MillraceException.of(failure, chunk.reading().partition());
            } else {
                break;
            }
        }
        return records;
    }

    private @Nullable Chunk head() {
        if (current == null) {
            current = putBack.isEmpty() ? chunks.poll() : putBack.remove();
            if (current != null) {
                batches = current.open();
                failure = current.failure();
            }
        }
        return current;
    }

    private void putDown() {
        current = null;
        cursor.release();
    }

    private void drop(Chunk chunk) {
        putDown();
        long left = heldBytes.addAndGet(-chunk.weightBytes());
        if (left < limitBytes && left + chunk.weightBytes() >= limitBytes) {
            onRoom.run();
        }
    }

    /** True if the chunk is used up; false if the list is full, or a batch is damaged. */
    private boolean decode(Chunk chunk, List<StoredRecord> records, int maxRecords) {
        Reading reading = chunk.reading();
        reading.skipTo(chunk.offset());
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
                                cursor.headers(),
                                batchLeaderEpoch));
                        reading.position = cursor.offset() + 1;
                        reading.leaderEpoch = batchLeaderEpoch;
                    }
                } else if (batches.hasRemaining()) {
                    openBatch(reading);
                } else {
                    reading.skipTo(chunk.nextOffset());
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
        if (!batch.isControl() && batch.endOffset() > reading.position) {
            batchLeaderEpoch = batch.leaderEpoch();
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
