package dev.millrace.storage;

import dev.millrace.records.Batch;
import java.nio.ByteBuffer;

/**
 * Where a batch lies in memory, with what is asked of it often enough not to go and look.
 *
 * @param timeMs see {@link BatchTraits}, as for {@code cleaned}
 * @param bytesBefore the size of the log's batches before this one, from an arbitrary origin
 */
record CachedBatch(
        Slab slab,
        int index,
        int length,
        long baseOffset,
        long endOffset,
        long maxTimestampMs,
        long timeMs,
        boolean cleaned,
        long bytesBefore) {

    /** The slab's memory, in which the batch starts at {@link #index}. */
    ByteBuffer memory() {
        return slab.memory().bytes();
    }

    Batch view() {
        return Batch.at(memory(), index);
    }

    long bytesThrough() {
        return bytesBefore + length;
    }
}
