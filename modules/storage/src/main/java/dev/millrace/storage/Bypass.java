package dev.millrace.storage;

import java.util.concurrent.TimeUnit;

/**
 * Decides which batches skip the journal, and are made durable by a checkpoint alone. That halves the bytes written but
 * takes a sync for each log, so it pays only while the disk is the limit and each sync carries plenty.
 */
final class Bypass {
    private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final double BUSY_SHARE = 0.7;
    private static final int BYTES_PER_SYNC_MIN = 64 << 10;

    /** What a checkpoint syncs besides segments, counted generously. */
    private static final int FIXED_SYNCS = 8;

    private static final int CONGESTED_BATCH_BYTES_MIN = 32 << 10;

    private final int batchBytesMin;
    private volatile boolean congested;

    // Of the writes that producers have waited for in this window: checkpoints if congested, and else the journal's.
    private long windowStartNanos;
    private long busyNanos;
    private long writtenBytes;
    private long writes;

    /** Batches of this size and above skip the journal, however idle the disk is. */
    Bypass(int batchBytesMin, long nowNanos) {
        this.batchBytesMin = batchBytesMin;
        this.windowStartNanos = nowNanos;
    }

    boolean takes(int batchBytes) {
        return batchBytes >= batchBytesMin || (congested && batchBytes >= CONGESTED_BATCH_BYTES_MIN);
    }

    /** From any thread. */
    boolean isCongested() {
        return congested;
    }

    void onJournalWrite(int bytes, long nanos) {
        if (!congested) {
            count(bytes, nanos);
        }
    }

    void onCheckpoint(long bytes, int segments, long nanos, long nowNanos) {
        if (congested) {
            count(bytes, nanos);
        }
        long windowNanos = nowNanos - windowStartNanos;
        if (windowNanos >= WINDOW_NANOS) {
            double share = congested ? 0.5 : 1; // It takes less to stay than to begin.
            congested = busyNanos >= share * BUSY_SHARE * windowNanos
                    && writtenBytes >= share * BYTES_PER_SYNC_MIN * writes * (segments + FIXED_SYNCS);
            windowStartNanos = nowNanos;
            busyNanos = 0;
            writtenBytes = 0;
            writes = 0;
        }
    }

    private void count(long bytes, long nanos) {
        busyNanos += nanos;
        writtenBytes += bytes;
        writes++;
    }
}
