package dev.millrace.storage.cleaner;

import dev.millrace.runtime.Disk;

/** How one pass shares out its heap: half for keys, a quarter for those on their way to scratch, the rest for marks. */
record Memory(long bytes) {
    static final int MAX_CHUNK_BYTES = 64 << 10;

    private static final int MAX_TABLE_BYTES = 1 << 30;
    private static final int MAX_BUCKETS = 256;

    int tableBytes() {
        return (int) Math.min(bytes / 2, MAX_TABLE_BYTES);
    }

    /** What a scratch file is written and read in. */
    int chunkBytes() {
        return Disk.BLOCK_BYTES * within(bytes / MAX_BUCKETS / Disk.BLOCK_BYTES, 1, MAX_CHUNK_BYTES / Disk.BLOCK_BYTES);
    }

    int keyBuckets() {
        return within(bytes / 4 / chunkBytes(), 4, MAX_BUCKETS);
    }

    /** Each takes a bit. */
    int marksInWindow() {
        return within(bytes / 8 * Byte.SIZE, 1, 1 << 28);
    }

    int markBuckets() {
        return within(bytes / 8 / chunkBytes(), 2, MAX_BUCKETS);
    }

    private static int within(long value, int least, int most) {
        return (int) Math.max(least, Math.min(value, most));
    }
}
