package dev.millrace.storage;

import java.util.List;

/** What a policy asks a log to drop. It goes by pieces: whole segments, and then the batches that are in none yet. */
record Retention(LogPolicy policy, LogContents contents, long highWatermark) {
    private record Piece(long endOffset, long lengthBytes, long latestTimeMs) {}

    /** See {@link Log#retainedFrom}. */
    long startAt(long wallTimeMs) {
        long start = contents.start();
        long sizeBytes = contents.sizeBytes();
        for (int i = 0; start < highWatermark; i++) {
            Piece piece = piece(i);
            long dueMs = dueMs(piece, sizeBytes);
            if (dueMs > wallTimeMs || dueMs == Long.MAX_VALUE) {
                break;
            }
            start = piece.endOffset();
            sizeBytes -= piece.lengthBytes();
        }
        return Math.min(start, highWatermark);
    }

    /** See {@link Log#retentionDueMs}. */
    long dueMs() {
        return contents.start() < highWatermark ? dueMs(piece(0), contents.sizeBytes()) : Long.MAX_VALUE;
    }

    private long dueMs(Piece first, long sizeBytes) {
        if (policy.retentionBytes() >= 0 && sizeBytes - first.lengthBytes() >= policy.retentionBytes()) {
            return Long.MIN_VALUE;
        }
        boolean expires = policy.retentionMs() >= 0 && first.latestTimeMs() < Long.MAX_VALUE - policy.retentionMs();
        return expires ? first.latestTimeMs() + policy.retentionMs() + 1 : Long.MAX_VALUE;
    }

    private Piece piece(int index) {
        List<Segment> segments = contents.segments().all();
        if (index < segments.size()) {
            Segment segment = segments.get(index);
            return new Piece(
                    segment.endOffset(), segment.lengthBytes(), segment.traits().latestTimeMs());
        }
        CachedBatch batch = contents.unplanned().get(index - segments.size());
        return new Piece(batch.endOffset(), batch.length(), batch.timeMs());
    }
}
