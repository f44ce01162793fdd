package dev.millrace.client.internal.produce;

import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicPartition;
import dev.millrace.proto.Failure;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Records on their way to one partition, with their futures and their share of the producer's memory. */
final class PendingBatch {
    /** What a batch is charged besides its records: its header, and roughly its objects. */
    static final int OVERHEAD_BYTES = 256;

    private final TopicPartition partition;
    private final Semaphore memory;
    private final Compressor compressor;
    private final long createdMs;
    private final List<CompletableFuture<Receipt>> receipts = new ArrayList<>();
    private final CompletableFuture<@Nullable Void> finished = new CompletableFuture<>();
    private @Nullable BatchBuilder builder;
    private @Nullable Batch batch;
    private int paidBytes;
    private int chargedBytes = OVERHEAD_BYTES;

    /** {@code paidBytes} have been taken from {@code memory} for it. */
    PendingBatch(TopicPartition partition, Semaphore memory, int paidBytes, Compressor compressor, long createdMs) {
        this.partition = partition;
        this.memory = memory;
        this.paidBytes = paidBytes;
        this.compressor = compressor;
        this.createdMs = createdMs;
        this.builder = new BatchBuilder(paidBytes);
    }

    int recordCount() {
        return receipts.size();
    }

    long createdMs() {
        return createdMs;
    }

    /** Never less than the batch's size. */
    int chargedBytes() {
        return chargedBytes;
    }

    /** Completes after the records' own futures, however they end. */
    CompletableFuture<@Nullable Void> finished() {
        return finished;
    }

    /** Under the buffer's lock. Null if the record needs more memory than has been paid for or is free. */
    @Nullable
    CompletableFuture<Receipt> tryAppend(NewRecord record, long timestampMs, int recordBytes, int prepaidBytes) {
        paidBytes += prepaidBytes;
        int owedBytes = chargedBytes + recordBytes - paidBytes;
        if (owedBytes > 0) {
            if (!memory.tryAcquire(owedBytes)) {
                return null;
            }
            paidBytes += owedBytes;
        }
        chargedBytes += recordBytes;
        Objects.requireNonNull(builder).append(timestampMs, record.key(), record.value(), record.headers());
        var receipt = new CompletableFuture<Receipt>();
        receipts.add(receipt);
        return receipt;
    }

    /** Once nothing more can be appended. Whichever thread comes first does the compressing. */
    synchronized Batch seal() {
        if (batch == null) {
            batch = compressor.build(Objects.requireNonNull(builder));
            builder = null;
        }
        return batch;
    }

    void succeed(long baseOffset) {
        memory.release(paidBytes);
        for (int i = 0; i < receipts.size(); i++) {
            receipts.get(i).complete(new Receipt(partition, baseOffset + i));
        }
        finished.complete(null);
    }

    void fail(Failure failure, boolean outcomeUnknown) {
        memory.release(paidBytes);
        MillraceException exception = MillraceException.of(failure, outcomeUnknown);
        receipts.forEach(receipt -> receipt.completeExceptionally(exception));
        finished.complete(null);
    }
}
