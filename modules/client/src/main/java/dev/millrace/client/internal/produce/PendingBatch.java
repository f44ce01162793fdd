package dev.millrace.client.internal.produce;

import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.TopicPartition;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.Appended;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.RecordCursor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.ObjIntConsumer;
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
    /** Of the records that have been left out, by their places among the receipts. */
    private Map<Integer, MillraceException> refusals = Map.of();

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
        return receipts.size() - refusals.size();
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

    /** Builds the batch anew without the records that the failure names. They fail in their turn, with the batch's outcome. */
    synchronized void leaveOut(Failure failure) {
        Set<Integer> named = new HashSet<>(failure.records());
        MillraceException refusal = MillraceException.of(failure, false);
        refusals = new HashMap<>(refusals);
        var rest = new BatchBuilder(chargedBytes);
        var records = new RecordCursor(seal());
        for (int place = 0; place < receipts.size(); place++) {
            if (refusals.containsKey(place) || !records.next()) {
                continue;
            }
            if (named.contains((int) records.offset())) {
                refusals.put(place, refusal);
            } else {
                rest.append(records.timestamp(), records.copyKey(), records.copyValue(), records.headers());
            }
        }
        batch = compressor.build(rest);
    }

    void succeed(Appended written) {
        OptionalLong appendTimeMs =
                written.hasAppendTimeMs() ? OptionalLong.of(written.getAppendTimeMs()) : OptionalLong.empty();
        finish((receipt, index) ->
                receipt.complete(new Receipt(partition, written.getBaseOffset() + index, appendTimeMs)));
    }

    void fail(Failure failure, boolean outcomeUnknown) {
        MillraceException exception = MillraceException.of(failure, outcomeUnknown);
        finish((receipt, index) -> receipt.completeExceptionally(exception));
    }

    /** The outcome is given each record that is still in the batch, with its index there. */
    private void finish(ObjIntConsumer<CompletableFuture<Receipt>> outcome) {
        memory.release(paidBytes);
        for (int place = 0, index = 0; place < receipts.size(); place++) {
            MillraceException refusal = refusals.isEmpty() ? null : refusals.get(place);
            if (refusal == null) {
                outcome.accept(receipts.get(place), index++);
            } else {
                receipts.get(place).completeExceptionally(refusal);
            }
        }
        finished.complete(null);
    }
}
