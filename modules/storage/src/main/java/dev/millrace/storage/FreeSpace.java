package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import java.util.ArrayList;
import java.util.List;

/**
 * The room that appends may still use: what the volume had at the last reading, less what checkpoints have yet to
 * write. Readings are taken on the checkpoint worker, so none sees half a checkpoint.
 */
final class FreeSpace {
    /** What the file system says, and how much of that the ballast should have. */
    record Reading(long totalBytes, long usableBytes, long missingBallastBytes) {
        long spareBytes() {
            return usableBytes - missingBallastBytes;
        }
    }

    /** For a log's folder, the rest of its segment's last block, and its share of an index and the manifest. */
    private static final int LOG_OVERHEAD_BYTES = 3 * Disk.BLOCK_BYTES;

    /** For the last blocks of a segment that rolls, and of its index. */
    private static final int SEGMENT_OVERHEAD_BYTES = 2 * Disk.BLOCK_BYTES;

    private final Sizes sizes;
    private final Journal journal;
    private final Changes changes;
    private final List<SegmentRewrite> rewrites = new ArrayList<>();
    private volatile Reading reading = new Reading(-1, 0, 0);
    private long begunBytes;
    private boolean blocked;

    FreeSpace(Sizes sizes, Journal journal, Changes changes) {
        this.sizes = sizes;
        this.journal = journal;
        this.changes = changes;
    }

    /** From any thread. */
    long usableBytes() {
        return reading.usableBytes();
    }

    long totalBytes() {
        return reading.totalBytes();
    }

    /** It may be negative. */
    long roomBytes() {
        long roomBytes = reading.spareBytes() - owedBytes();
        for (int i = 0; i < rewrites.size(); i++) {
            roomBytes -= rewrites.get(i).owedBytes();
        }
        return roomBytes;
    }

    /** What a new rewrite may use: half of the reserve too, since it is a cure for a full disk. */
    long rewriteRoomBytes() {
        return blocked ? 0 : Math.max(0, roomBytes() - sizes.reserveBytes() / 2);
    }

    /** A rewrite leaves the volume this many free bytes. */
    long rewriteFloorBytes() {
        return owedBytes() + sizes.reserveBytes() / 2;
    }

    /** Keeps room from appends until the release, but not so much that this alone would stop them. Says how much. */
    long hold(SegmentRewrite rewrite, long wantedBytes) {
        long bytes = Math.max(0, Math.min(wantedBytes, roomBytes() - sizes.resumeBytes()));
        rewrites.add(rewrite);
        return bytes;
    }

    void release(SegmentRewrite rewrite) {
        rewrites.remove(rewrite);
    }

    /** What checkpoints need for all that has been appended. It errs on the high side. */
    long owedBytes() {
        return begunBytes + gatheredBytes();
    }

    /** Whether the last checkpoint found no room. */
    boolean isBlocked() {
        return blocked;
    }

    /** Whether to checkpoint early: that claims the room, and replaces an estimate with a reading. */
    boolean isTight() {
        return journal.uncutBytes() > 0 && roomBytes() - sizes.reserveBytes() < gatheredBytes();
    }

    void onRead(Reading latest) {
        reading = latest;
    }

    /** Before the checkpoint takes the changes. */
    void onCheckpointBegun() {
        begunBytes += gatheredBytes();
    }

    void onCheckpointEnded(boolean committed, Reading latest) {
        reading = latest;
        blocked = !committed;
        if (committed) {
            begunBytes = 0;
        }
    }

    private long gatheredBytes() {
        long bytes = journal.uncutBytes();
        return bytes
                + bytes / sizes.settings().segmentBytes() * SEGMENT_OVERHEAD_BYTES
                + (long) changes.changedLogs() * LOG_OVERHEAD_BYTES;
    }
}
