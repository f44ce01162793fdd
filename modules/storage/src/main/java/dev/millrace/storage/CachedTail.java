package dev.millrace.storage;

import dev.millrace.records.Batch;
import java.util.ArrayList;
import java.util.List;

/** The batches of one log that are in memory: always those from some offset up to its end. */
final class CachedTail {
    private final ArrayList<CachedBatch> batches = new ArrayList<>();
    private long end;

    CachedTail(long end) {
        this.end = end;
    }

    long start() {
        return batches.isEmpty() ? end : batches.get(0).baseOffset();
    }

    long end() {
        return end;
    }

    /** A copy of the batch lies at this index of the slab. Its arrival matters only if it has no timestamp. */
    void add(Batch batch, Slab slab, int index, long arrivalMs) {
        CachedBatch last = batches.isEmpty() ? null : batches.get(batches.size() - 1);
        if (last == null || last.slab() != slab) {
            slab.serve(this);
        }
        long bytesBefore = last == null ? 0 : last.bytesThrough();
        batches.add(new CachedBatch(
                slab,
                index,
                batch.sizeBytes(),
                batch.baseOffset(),
                batch.endOffset(),
                BatchTraits.maxTimestampOf(batch),
                BatchTraits.timeOf(batch, arrivalMs),
                BatchTraits.isCleaned(batch),
                bytesBefore));
        end = batch.endOffset();
    }

    /** The base offset of the cached batch that holds the offset. */
    long baseOffsetAt(long offset) {
        return batches.get(countUpTo(offset)).baseOffset();
    }

    /** From the batch that holds the offset on. The list is good until the tail changes. */
    List<CachedBatch> viewFrom(long offset) {
        return batches.subList(countUpTo(offset), batches.size());
    }

    /** See {@link Log#cachedBytes}. */
    long bytesBetween(long offset, long limit) {
        int first = countUpTo(offset);
        int last = countUpTo(limit) - 1;
        return last < first
                ? 0
                : batches.get(last).bytesThrough() - batches.get(first).bytesBefore();
    }

    /** See {@link Log#readCached}. */
    long read(long offset, long limit, int maxBytes, Log.BatchSink sink) {
        long next = offset;
        long bytes = 0;
        for (int i = countUpTo(offset); i < batches.size(); i++) {
            CachedBatch batch = batches.get(i);
            if (batch.endOffset() > limit || (bytes > 0 && bytes + batch.length() > maxBytes)) {
                break;
            }
            sink.accept(batch.slab().memory().buffer(), batch.index(), batch.length());
            bytes += batch.length();
            next = batch.endOffset();
        }
        return next;
    }

    /** The offset lies between two batches, cached or not. */
    void truncate(long offset) {
        batches.subList(countUpTo(offset), batches.size()).clear();
        end = offset;
    }

    /** Forgets the batches that end by this offset. */
    void dropUpTo(long offset) {
        batches.subList(0, countUpTo(offset)).clear();
    }

    /** Forgets the batches in the slab, which is the oldest. */
    void evict(Slab slab) {
        int count = Search.countWhile(batches.size(), i -> batches.get(i).slab() == slab);
        batches.subList(0, count).clear();
        if (batches.isEmpty()) {
            batches.trimToSize();
        }
    }

    /** How many batches end at or before the offset. */
    private int countUpTo(long offset) {
        return offset >= end
                ? batches.size()
                : Search.countWhile(batches.size(), i -> batches.get(i).endOffset() <= offset);
    }
}
