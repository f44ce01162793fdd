package dev.millrace.client.internal.produce;

import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicPartition;
import dev.millrace.client.internal.transport.Transport;
import dev.millrace.proto.Failure;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** One partition's batches that have yet to be sent. Callers' threads add to the last; the transport's takes the first. */
final class PartitionBuffer {
    interface Reader {
        /** On the caller's thread, once a batch, not once a record. {@code full}: the one before it can take no more. */
        void onBatchStarted(boolean full);
    }

    private final TopicPartition partition;
    private final Transport transport;
    private final Semaphore memory;
    private final Compressor compressor;
    private final Reader reader;

    private final ArrayDeque<PendingBatch> batches = new ArrayDeque<>(2);
    private CompletableFuture<?> lastFinished = CompletableFuture.completedFuture(true);
    /** The size of the last batch. The next starts with as much room, so that it seldom has to grow. */
    private int expectedBytes;

    private @Nullable Failure closedBy;

    PartitionBuffer(
            TopicPartition partition, Transport transport, Semaphore memory, Compressor compressor, Reader reader) {
        this.partition = partition;
        this.transport = transport;
        this.memory = memory;
        this.compressor = compressor;
        this.reader = reader;
    }

    /** Null if there is not enough memory, which cannot be if the record and a batch's overhead are prepaid. */
    @Nullable
    CompletableFuture<Receipt> tryAppend(
            NewRecord record, long timestampMs, int recordBytes, int prepaidBytes, int batchBytes) {
        PendingBatch last;
        CompletableFuture<Receipt> receipt;
        synchronized (this) {
            if (closedBy != null) {
                memory.release(prepaidBytes);
                return CompletableFuture.failedFuture(MillraceException.of(closedBy, false));
            }
            last = batches.peekLast();
            if (last != null && last.chargedBytes() + recordBytes <= batchBytes) {
                return last.tryAppend(record, timestampMs, recordBytes, prepaidBytes);
            }
            int paidBytes = payForBatch(recordBytes, prepaidBytes, last == null ? expectedBytes : batchBytes);
            if (paidBytes == 0) {
                return null;
            }
            var started = new PendingBatch(partition, memory, paidBytes, compressor, transport.nowMs());
            receipt = started.tryAppend(record, timestampMs, recordBytes, 0);
            batches.add(started);
            lastFinished = started.finished();
        }
        if (last != null) {
            last.seal(); // Here, so that the one I/O thread does not compress for every caller.
        }
        reader.onBatchStarted(last != null);
        return receipt;
    }

    /** Takes what the batch is likely to need if that is free, or else what it must have. Returns 0 if neither is. */
    private int payForBatch(int recordBytes, int prepaidBytes, int likelyBytes) {
        int leastBytes = PendingBatch.OVERHEAD_BYTES + recordBytes;
        if (likelyBytes > leastBytes && memory.tryAcquire(likelyBytes - prepaidBytes)) {
            return likelyBytes;
        }
        return memory.tryAcquire(leastBytes - prepaidBytes) ? leastBytes : 0;
    }

    /** The first batch, if it is full or {@code evenIfOpen}. */
    synchronized @Nullable PendingBatch poll(boolean evenIfOpen) {
        if (batches.size() < (evenIfOpen ? 1 : 2)) {
            return null;
        }
        PendingBatch first = batches.remove();
        expectedBytes = first.chargedBytes();
        return first;
    }

    synchronized @Nullable PendingBatch pollIfCreatedBy(long timeMs) {
        return hasBatchCreatedBy(timeMs) ? batches.remove() : null;
    }

    synchronized boolean hasBatchCreatedBy(long timeMs) {
        return !batches.isEmpty() && batches.element().createdMs() <= timeMs;
    }

    /** All but the last of them are full. */
    synchronized int batchCount() {
        return batches.size();
    }

    /** Completes once every record appended so far has its outcome, as batches finish in order. */
    synchronized CompletableFuture<?> flushed() {
        return lastFinished;
    }

    /** Later records fail at once. Returns the batches that were waiting. */
    synchronized List<PendingBatch> close(Failure cause) {
        closedBy = cause;
        List<PendingBatch> left = List.copyOf(batches);
        batches.clear();
        return left;
    }
}
