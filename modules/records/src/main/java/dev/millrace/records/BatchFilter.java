package dev.millrace.records;

import dev.millrace.proto.ErrorCode;
import java.util.BitSet;
import java.util.function.Predicate;

/**
 * Takes records out of stored batches. Those that stay keep their offsets, timestamps and bytes; the batch keeps its base
 * and last offset, leader epoch, producer fields, flags and codec. Nothing is allocated for a record, and the buffers
 * serve one batch after another, so a filter belongs to one thread.
 */
public final class BatchFilter {
    private final RecordCursor records = new RecordCursor();
    private final BitSet kept = new BitSet();
    private final ByteSink plain = new ByteSink(0);
    private final ByteSink compressed = new ByteSink(0);
    private final int maxBatchBytes;

    private int keptCount;
    private long keptMaxTimestamp;
    private boolean keptTombstone;

    /** @param maxBatchBytes what a batch may grow to, by its delete horizon or by being compressed less well */
    public BatchFilter(int maxBatchBytes) {
        this.maxBatchBytes = maxBatchBytes;
    }

    /** As {@link #filter(Batch, long, Predicate)}, but sets no delete horizon. */
    public Batch filter(Batch batch, Predicate<RecordCursor> keep) {
        return filter(batch, Batch.NO_DELETE_HORIZON, keep);
    }

    /**
     * The batch with only the chosen records: {@code batch} itself if nothing changes, and otherwise a view that is good
     * until the next call. If no record stays, it {@linkplain Batch#isEmpty is empty}. A control batch is left as it is.
     *
     * @param deleteHorizon written into the batch if a tombstone stays and it has no horizon yet (KIP-534). It lengthens
     *     each record by a few bytes, so a batch that has no room for that goes without, and keeps its tombstones.
     * @param keep asked once about each record, in order; it must not move the cursor
     * @throws MalformedBatchException if the batch cannot be read, or what stays cannot be compressed to the limit
     */
    public Batch filter(Batch batch, long deleteHorizon, Predicate<RecordCursor> keep) {
        if (batch.isEmpty() || batch.isControl()) {
            return batch;
        }
        try {
            records.open(batch);
            choose(keep);
            if (keptCount == 0) {
                return batch.emptied();
            }
            if (keptTombstone && !batch.hasDeleteHorizon() && deleteHorizon != Batch.NO_DELETE_HORIZON) {
                Batch marked = write(
                        batch,
                        deleteHorizon,
                        Batch.DELETE_HORIZON,
                        batch.codec().defaultLevel());
                if (fits(marked, batch)) {
                    return marked;
                }
            }
            return keptCount == batch.recordCount() ? batch : shrink(batch);
        } finally {
            records.release();
        }
    }

    private void choose(Predicate<RecordCursor> keep) {
        kept.clear();
        keptCount = 0;
        keptMaxTimestamp = Long.MIN_VALUE;
        keptTombstone = false;
        for (int index = 0; records.next(); index++) {
            if (keep.test(records)) {
                kept.set(index);
                keptCount++;
                keptMaxTimestamp = Math.max(keptMaxTimestamp, records.timestamp());
                keptTombstone |= records.isTombstone();
            }
        }
    }

    private Batch shrink(Batch batch) {
        Batch shrunk = write(batch, batch.baseTimestamp(), 0, batch.codec().defaultLevel());
        if (!fits(shrunk, batch)) {
            shrunk = write(batch, batch.baseTimestamp(), 0, batch.codec().bestLevel());
        }
        if (!fits(shrunk, batch)) {
            throw new MalformedBatchException(
                    ErrorCode.BATCH_TOO_LARGE,
                    "what stays of the batch at offset " + batch.baseOffset() + " compresses to " + shrunk.sizeBytes()
                            + " bytes, and the limit is " + maxBatchBytes);
        }
        return shrunk;
    }

    private boolean fits(Batch written, Batch source) {
        return written.sizeBytes() <= Math.max(maxBatchBytes, source.sizeBytes())
                && plain.size() - Batch.HEADER_BYTES <= Codec.MAX_DECOMPRESSED_BYTES;
    }

    private Batch write(Batch source, long baseTimestamp, int moreAttributes, int level) {
        plain.clear();
        plain.write(source.header());
        plain.written()
                .putShort(Batch.ATTRIBUTES, (short) (source.attributes() | moreAttributes))
                .putLong(Batch.BASE_TIMESTAMP, baseTimestamp)
                .putLong(Batch.MAX_TIMESTAMP, keptMaxTimestamp)
                .putInt(Batch.RECORD_COUNT, keptCount);
        records.rewind();
        for (int index = 0; records.next(); index++) {
            if (kept.get(index)) {
                // Under append time nobody reads the deltas, so they stay as short as they are.
                records.copyTo(plain, source.hasAppendTime() ? 0 : source.baseTimestamp() - baseTimestamp);
            }
        }
        if (source.codec() == Codec.NONE) {
            return Batch.sealed(plain.written());
        }
        compressed.clear();
        compressed.write(plain.written().limit(Batch.HEADER_BYTES));
        source.codec().compress(plain.written().position(Batch.HEADER_BYTES), level, compressed);
        return Batch.sealed(compressed.written());
    }
}
