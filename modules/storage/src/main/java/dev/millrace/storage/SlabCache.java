package dev.millrace.storage;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * The slabs of a store, oldest first. One is evicted when memory is short and its batches are in segments; its memory
 * is used again once no reader holds it. Progress is measured as a fill level: the bytes of slab used up so far.
 */
final class SlabCache {
    private final int budgetBytes;
    private final int slabBytes;
    private final Loop loop;
    private final Worker allocating;
    private final Deque<Slab> slabs = new ArrayDeque<>();
    private final Deque<AlignedMemory> spares = new ArrayDeque<>();
    private long cachedBytes;
    private long spareBytes;
    private long nextSlabStart;
    private long storedLevel;
    private boolean preparingSpare;
    private boolean closed;

    SlabCache(Loop loop, Worker allocating, Sizes sizes) {
        this.loop = loop;
        this.allocating = allocating;
        this.budgetBytes = sizes.settings().cacheBytes();
        this.slabBytes = sizes.slabBytes();
    }

    /** The newest slab, or a new one if that has fewer bytes free. It never refuses: see {@link #isFull}. */
    Slab slabWithRoom(int bytes) {
        Slab newest = slabs.peekLast();
        if (newest != null && newest.freeBytes() >= bytes) {
            return newest;
        }
        int capacity = Math.toIntExact((bytes + slabBytes - 1L) / slabBytes * slabBytes);
        evictDownTo(budgetBytes - capacity);
        var slab = new Slab(reuseOrAllocate(capacity), nextSlabStart);
        slabs.add(slab);
        nextSlabStart += capacity;
        cachedBytes += capacity;
        trimSpares();
        prepareSpare();
        return slab;
    }

    long level() {
        return slabs.isEmpty() ? storedLevel : slabs.getLast().filled();
    }

    /** Everything below this {@link #level} is in segments. */
    void markStored(long level) {
        storedLevel = level;
        evictDownTo(budgetBytes);
        trimSpares();
    }

    boolean isHalfFull() {
        return level() - storedLevel >= budgetBytes / 2;
    }

    boolean isFull() {
        return level() - storedLevel >= budgetBytes;
    }

    /** For the meter, from any thread: the value may be stale. */
    long heldBytes() {
        return cachedBytes + spareBytes;
    }

    /** Frees all but one slab's worth, as far as segments allow. */
    void shrink() {
        evictDownTo(slabBytes);
        freeSparesDownTo(0);
    }

    void close() {
        closed = true;
        evictDownTo(0);
        freeSparesDownTo(0);
    }

    private void evictDownTo(long bytes) {
        while (cachedBytes > bytes && !slabs.isEmpty() && slabs.getFirst().filled() <= storedLevel) {
            Slab oldest = slabs.removeFirst();
            oldest.evict();
            cachedBytes -= oldest.memory().capacity();
            addSpare(oldest.memory());
        }
    }

    private AlignedMemory reuseOrAllocate(int capacity) {
        for (Iterator<AlignedMemory> each = spares.iterator(); each.hasNext(); ) {
            AlignedMemory spare = each.next();
            if (spare.capacity() == capacity && !spare.isShared()) {
                each.remove();
                spareBytes -= capacity;
                return spare;
            }
        }
        return AlignedMemory.allocate(capacity);
    }

    /** Touching new memory takes milliseconds a slab, so while the cache grows a worker keeps one slab ahead. */
    private void prepareSpare() {
        if (preparingSpare || !spares.isEmpty() || cachedBytes + slabBytes > budgetBytes) {
            return;
        }
        preparingSpare = true;
        allocating.submit(() -> AlignedMemory.allocate(slabBytes), this::onSparePrepared, loop::fail);
    }

    private void onSparePrepared(AlignedMemory spare) {
        preparingSpare = false;
        addSpare(spare);
        trimSpares();
    }

    private void addSpare(AlignedMemory memory) {
        spares.add(memory);
        spareBytes += memory.capacity();
    }

    /** A margin over the budget keeps bursts, and readers that hold a slab, from causing an allocation each lap. */
    private void trimSpares() {
        freeSparesDownTo(closed ? 0 : budgetBytes + budgetBytes / 4L - cachedBytes);
    }

    private void freeSparesDownTo(long bytes) {
        while (spareBytes > bytes && !spares.isEmpty()) {
            AlignedMemory spare = spares.removeFirst();
            spareBytes -= spare.capacity();
            spare.release();
        }
    }
}
