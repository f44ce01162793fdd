package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;

/** What follows from the settings, so that a tiny store has the proportions of a large one. */
record Sizes(StoreSettings settings) {
    private static final int MIN_BYTES = 4 * Disk.BLOCK_BYTES;
    private static final int MIN_RESERVE_BYTES = 16 * Disk.BLOCK_BYTES;
    private static final int MAX_SLAB_BYTES = 4 << 20;
    private static final int MAX_TRANSFER_BYTES = 2 << 20;
    private static final int MAX_INDEX_INTERVAL_BYTES = 128 << 10;

    Sizes {
        if (settings.journalBytes() < MIN_BYTES || settings.cacheBytes() < MIN_BYTES) {
            throw new IllegalArgumentException(
                    "the journal and the cache need at least " + MIN_BYTES + " bytes each: " + settings);
        }
    }

    /** The start of the block that holds the position. */
    static long blockFloor(long position) {
        return position & -Disk.BLOCK_BYTES;
    }

    static int wholeBlocks(int bytes) {
        return Math.toIntExact(blockFloor(bytes + Disk.BLOCK_BYTES - 1L));
    }

    int journalBytes() {
        return wholeBlocks(settings.journalBytes());
    }

    int slabBytes() {
        return wholeBlocks(Math.min(MAX_SLAB_BYTES, Math.min(settings.cacheBytes(), settings.journalBytes()) / 16));
    }

    /** The buffer through which a segment is read or written. */
    int transferBytes() {
        return Math.min(MAX_TRANSFER_BYTES, slabBytes());
    }

    int indexIntervalBytes() {
        return (int) Math.max(Batch.HEADER_BYTES, Math.min(MAX_INDEX_INTERVAL_BYTES, settings.segmentBytes() / 16));
    }

    /** Appends stop when less room than this would be left. It covers what a reading of the free space misses. */
    long reserveBytes() {
        return Math.max(MIN_RESERVE_BYTES, journalBytes() / 4);
    }

    /** Appends resume with this much room. */
    long resumeBytes() {
        return reserveBytes() * 3 / 2;
    }

    int ballastBytes() {
        return wholeBlocks((int) reserveBytes() / 2);
    }

    /** A manifest that has grown by less than this is not worth rewriting. */
    int manifestSlackBytes() {
        return settings.journalBytes() / 32;
    }
}
