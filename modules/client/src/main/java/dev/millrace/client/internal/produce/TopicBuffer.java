package dev.millrace.client.internal.produce;

import dev.millrace.client.MillraceException;
import dev.millrace.client.NewRecord;
import dev.millrace.client.Receipt;
import dev.millrace.client.internal.cluster.TopicView;
import dev.millrace.proto.ErrorCode;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Murmur2;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where callers' threads put one topic's records: it chooses the partition and bounds the memory. */
public final class TopicBuffer {
    private final TopicView view;
    private final ProducerSettings settings;
    private final Semaphore memory;
    private final Compressor compressor;
    /** Records without a key stay with a partition for a batch's worth of these. */
    private final AtomicLong unkeyedBytes;

    private volatile List<PartitionSender> partitions = List.of();

    TopicBuffer(TopicView view, ProducerSettings settings, Semaphore memory, int firstPartition) {
        this.view = view;
        this.settings = settings;
        this.memory = memory;
        this.compressor = new Compressor(settings.codec());
        this.unkeyedBytes = new AtomicLong((long) firstPartition * settings.batchBytes());
    }

    public int partitionCount() {
        return partitions.size();
    }

    /** If not, the topic may since have grown, or been made again. */
    public boolean canTake(NewRecord record) {
        return !view.isDeleted() && record.partition() < partitions.size();
    }

    /**
     * Copies the record into a batch, waiting up to {@code maxBlockMs} for memory.
     *
     * @throws MillraceException if the record is refused here, and so is certainly not written
     */
    public CompletableFuture<Receipt> append(NewRecord record, long timestampMs, long maxBlockMs)
            throws InterruptedException {
        int recordBytes = checkedSize(record);
        int batchBytes = Math.min(settings.batchBytes(), view.maxBatchBytes());
        PartitionBuffer buffer = choosePartition(record, recordBytes).buffer();
        CompletableFuture<Receipt> receipt = buffer.tryAppend(record, timestampMs, recordBytes, 0, batchBytes);
        if (receipt != null) {
            return receipt;
        }
        int neededBytes = PendingBatch.OVERHEAD_BYTES + recordBytes;
        if (!memory.tryAcquire(neededBytes, maxBlockMs, TimeUnit.MILLISECONDS)) {
            throw MillraceException.of(
                    ErrorCode.TIMED_OUT.because("the producer's buffer of " + settings.bufferBytes()
                            + " bytes stayed full for " + maxBlockMs
                            + " ms, as the cluster takes records more slowly than they are sent; "
                            + "send more slowly, or raise bufferBytes or maxBlock"),
                    false);
        }
        return Objects.requireNonNull(buffer.tryAppend(record, timestampMs, recordBytes, neededBytes, batchBytes));
    }

    private int checkedSize(NewRecord record) {
        long recordBytes = BatchBuilder.maxRecordBytes(record.key(), record.value(), record.headers());
        if (Batch.HEADER_BYTES + recordBytes > view.maxBatchBytes()) {
            throw tooLarge(
                    Batch.HEADER_BYTES + recordBytes,
                    "max.message.bytes of topic '" + view.name() + "' is " + view.maxBatchBytes() + "; raise it");
        }
        if (Batch.HEADER_BYTES + recordBytes > ProducerSettings.MAX_BATCH_BYTES) {
            throw tooLarge(
                    Batch.HEADER_BYTES + recordBytes,
                    "a request has room for " + ProducerSettings.MAX_BATCH_BYTES + "; split it");
        }
        if (PendingBatch.OVERHEAD_BYTES + recordBytes > settings.bufferBytes()) {
            throw tooLarge(
                    PendingBatch.OVERHEAD_BYTES + recordBytes,
                    "the producer's bufferBytes is " + settings.bufferBytes() + "; raise it");
        }
        return (int) recordBytes;
    }

    private static MillraceException tooLarge(long bytes, String limit) {
        return MillraceException.of(
                ErrorCode.BATCH_TOO_LARGE.because("the record needs " + bytes + " bytes, but " + limit + ""), false);
    }

    private PartitionSender choosePartition(NewRecord record, int recordBytes) {
        List<PartitionSender> all = partitions;
        if (record.partition() >= all.size()) {
            throw MillraceException.of(view.lacks(record.partition()), false);
        }
        if (record.partition() != NewRecord.ANY_PARTITION) {
            return all.get(record.partition());
        }
        byte[] key = record.key();
        if (key != null) {
            return all.get(Murmur2.partition(key, all.size()));
        }
        long turn = unkeyedBytes.getAndAdd(recordBytes) / settings.batchBytes();
        PartitionSender chosen = all.get((int) (turn % all.size()));
        for (int step = 1; step < all.size() && !chosen.hasLeader(); step++) {
            chosen = all.get((int) ((turn + step) % all.size()));
        }
        return chosen;
    }

    Compressor compressor() {
        return compressor;
    }

    TopicView view() {
        return view;
    }

    List<PartitionSender> partitions() {
        return partitions;
    }

    /** On the transport's thread. Adds the partitions that the view has gained. */
    void grow(IntFunction<PartitionSender> newPartition) {
        if (partitions.size() < view.partitionCount()) {
            Stream<PartitionSender> added =
                    IntStream.range(partitions.size(), view.partitionCount()).mapToObj(newPartition);
            partitions = Stream.concat(partitions.stream(), added).toList();
        }
    }
}
