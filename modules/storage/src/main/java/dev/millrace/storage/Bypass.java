package dev.millrace.storage;

import java.util.concurrent.TimeUnit;

/**
 * Decides which batches skip the journal, and are made durable by a checkpoint alone. That halves the bytes written but
 * takes a sync for each log, so it pays only while the disk is the limit and each sync carries plenty.
 */
final class Bypass {
    private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final double BUSY_SHARE = 0.7;
    private static final double LARGE_SHARE = 0.5;
    private static final int BYTES_PER_SYNC_MIN = 64 << 10;

    /** What a checkpoint syncs besides segments, counted generously. */
    private static final int FIXED_SYNCS = 8;

    private static final int CONGESTED_BATCH_BYTES_MIN = 32 << 10;

    /** How long the load must have stayed below half of what the journal carried. */
    private static final long LULL_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final int batchBytesMin;
    private volatile boolean congested;

    // Any steady load keeps checkpoints busy, so the load is compared with the one that congested the journal.
    private double journalBytesPerNano;
    private long heavyAtNanos;

    private int lastSegments;

    // Of the batches appended in this window.
    private long appendedBytes;
    private long largeBytes;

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

    void onAppend(int batchBytes) {
        appendedBytes += batchBytes;
        largeBytes += batchBytes >= CONGESTED_BATCH_BYTES_MIN ? batchBytes : 0;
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
        lastSegments = segments;
        review(nowNanos);
    }

    /** No checkpoint is running, and there may be none to come. */
    void onRest(long nowNanos) {
        if (congested) {
            review(nowNanos);
        }
    }

    private void review(long nowNanos) {
        long windowNanos = nowNanos - windowStartNanos;
        if (windowNanos < WINDOW_NANOS) {
            return;
        }
        double bytesPerNano = (double) writtenBytes / windowNanos;
        if (!congested) {
            journalBytesPerNano = bytesPerNano;
        }
        if (bytesPerNano >= journalBytesPerNano / 2) {
            heavyAtNanos = nowNanos;
        }
        double share = congested ? 0.5 : 1; // It takes less to stay than to begin.
        congested = busyNanos >= share * BUSY_SHARE * windowNanos
                && writtenBytes >= share * BYTES_PER_SYNC_MIN * writes * (lastSegments + FIXED_SYNCS)
                && largeBytes >= share * LARGE_SHARE * appendedBytes
                && nowNanos - heavyAtNanos < LULL_NANOS;
        windowStartNanos = nowNanos;
        appendedBytes = 0;
        largeBytes = 0;
        busyNanos = 0;
        writtenBytes = 0;
        writes = 0;
    }

    private void count(long bytes, long nanos) {
        busyNanos += nanos;
        writtenBytes += bytes;
        writes++;
    }
}
