package dev.millrace.storage;

import java.util.ArrayList;
import java.util.List;

/**
 * A stretch of memory that serves its batches until it is evicted. The journal's frames fill it from the front, and
 * batches that bypass the journal from the back; the two never share a block.
 */
final class Slab {
    private final AlignedMemory memory;
    private final long start;
    private final List<CachedTail> tails = new ArrayList<>();
    private int usedBytes;
    private int backBytes;

    /** {@code start} is the capacity of all the slabs before this one. */
    Slab(AlignedMemory memory, long start) {
        this.memory = memory;
        this.start = start;
    }

    AlignedMemory memory() {
        return memory;
    }

    /** How far the cache had been filled when this slab was last written. */
    long filled() {
        return start + usedBytes + backBytes;
    }

    int freeBytes() {
        return memory.capacity() - usedBytes - Sizes.wholeBlocks(backBytes);
    }

    int usedBytes() {
        return usedBytes;
    }

    /** Sets bytes aside, and returns their index. */
    int take(int bytes) {
        usedBytes += bytes;
        return usedBytes - bytes;
    }

    /** As {@link #take}, outside any frame. The bytes must be free when rounded up to whole blocks. */
    int takeFromBack(int bytes) {
        backBytes += bytes;
        return memory.capacity() - backBytes;
    }

    void padToBlock() {
        usedBytes = Sizes.wholeBlocks(usedBytes);
    }

    /** The tail has batches here, and is to hear of the eviction. */
    void serve(CachedTail tail) {
        tails.add(tail);
    }

    void evict() {
        tails.forEach(tail -> tail.evict(this));
    }
}
