package dev.millrace.storage.cleaner;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * What a pass is to change: a marked record is dropped, and a marked batch gets a deadline for its tombstones.
 *
 * <p>A pass numbers each batch and then its records, in log order; offsets would not do, as they can be arbitrarily
 * sparse. A number's upper half is its window, and no batch straddles two. One window is in memory, as a bitmap, and
 * the marks of the others wait in a scratch file. Marks are added in any order, and then asked for in rising order.
 */
final class Marks implements Closeable {
    static final long FIRST_NUMBER = 0;

    private final int windowSize;
    private final Effort effort;
    private final Spill later;
    private final BitSet bits = new BitSet();
    private int window;
    private Spill.@Nullable Reader loading;

    Marks(Memory memory, Scratch scratch, Effort effort) {
        this.windowSize = memory.marksInWindow();
        this.effort = effort;
        this.later = new Spill(scratch, effort, memory.markBuckets(), memory.chunkBytes());
    }

    /** The number of the batch after the one that has this number. */
    long after(long batchNumber, int recordCount) {
        long next = batchNumber + 1 + recordCount;
        return indexOf(next) < windowSize ? next : (windowOf(next) + 1L) << Integer.SIZE;
    }

    void add(long number) throws IOException {
        if (windowOf(number) == 0) {
            bits.set(indexOf(number));
        } else {
            later.roomIn(bucketOf(number), Long.BYTES).putLong(number);
        }
    }

    /** Works on bringing this batch's marks into memory, and says whether they are there. */
    boolean load(long batchNumber) throws IOException {
        if (windowOf(batchNumber) != window) {
            later.flush();
            window = windowOf(batchNumber);
            bits.clear();
            loading = later.read(bucketOf(batchNumber));
        }
        while (loading != null && loading.hasNext()) {
            if (effort.isSpent()) {
                return false;
            }
            for (ByteBuffer chunk = loading.next(); chunk.hasRemaining(); ) {
                long number = chunk.getLong();
                if (windowOf(number) == window) {
                    bits.set(indexOf(number));
                }
            }
        }
        return true;
    }

    boolean has(long number) {
        return bits.get(indexOf(number));
    }

    /** Whether the batch or any of its records is marked. */
    boolean touch(long batchNumber, int recordCount) {
        // Not nextSetBit, which would search all that is left of an empty window, for every batch.
        return !bits.get(indexOf(batchNumber), indexOf(batchNumber) + 1 + recordCount)
                .isEmpty();
    }

    @Override
    public void close() throws IOException {
        later.close();
    }

    private int bucketOf(long number) {
        return windowOf(number) % later.bucketCount();
    }

    private static int windowOf(long number) {
        return (int) (number >>> Integer.SIZE);
    }

    private static int indexOf(long number) {
        return (int) number;
    }
}
