package dev.millrace.storage;

import dev.millrace.records.Batch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * A new file for a damaged segment that cannot be patched, written from its front to its end. The pieces come from the
 * segment's own intact parts, and from other replicas, whose batches may be cut and cleaned otherwise. On the loop.
 */
final class Replacement {
    /**
     * What a copy adds.
     *
     * @param batches those that are to be written: the rewrite fills what lies between them
     * @param isCleaned whether compaction has been at any of the copy's
     */
    record Piece(long offset, long end, List<Batch> batches, boolean isCleaned) {
        boolean isEmpty() {
            return end == offset;
        }
    }

    private final PartitionLog log;
    private final Segment segment;
    private final StoreParts parts;
    private final SegmentRewrite rewrite;
    private Blend blend = Blend.NONE;
    private long writtenEnd;
    private long lastWrittenMs;
    private boolean writing;
    private boolean over;

    /** The segment is sealed, and all of it is committed. */
    Replacement(PartitionLog log, Segment segment, StoreParts parts) {
        this.log = log;
        this.segment = segment;
        this.parts = parts;
        this.rewrite = log.cleaning().rewrite(List.of(segment));
        this.writtenEnd = segment.baseOffset();
        this.lastWrittenMs = parts.loop().nowMs();
    }

    /** The first offset that it lacks. */
    long nextOffset() {
        return Math.max(writtenEnd, log.start());
    }

    boolean isComplete() {
        return writtenEnd == segment.endOffset();
    }

    /** Swapped in or abandoned; or overtaken by a cut, or by the log's removal bound. */
    boolean isOver() {
        return over || rewrite.isOutdated() || !blend.revivesNoKeyIn(log);
    }

    boolean hasWaited(long durationMs) {
        return !writing && parts.loop().nowMs() - lastWrittenMs >= durationMs;
    }

    /** As many of the offered batches as are, beyond doubt, this log's from the next offset on. Perhaps none. */
    Piece pieceOf(ByteBuffer offered) {
        List<Batch> batches = new ArrayList<>();
        boolean isCleaned = false;
        long end = nextOffset();
        for (int position = 0; end < segment.endOffset() && Batch.fitsAt(offered, position); ) {
            Batch batch = Batch.at(offered, position);
            if (!holds(batch, end) || (position > 0 && batch.baseOffset() != end)) {
                break;
            }
            if (batch.baseOffset() >= writtenEnd && batch.endOffset() <= segment.endOffset()) {
                batches.add(batch);
            } else if (!batch.isEmpty() && batch.baseOffset() >= segment.baseOffset()) {
                break; // A segment begins inside a batch only where it has a filler, so only that one can be left out.
            }
            isCleaned |= BatchTraits.isCleaned(batch);
            end = Math.min(batch.endOffset(), segment.endOffset());
            position += batch.sizeBytes();
        }
        return new Piece(nextOffset(), end, batches, isCleaned);
    }

    /** Takes note of another replica's piece, unless a key could come back with it, or a live record be missing. */
    boolean admit(Piece piece, Provenance source) {
        Blend blended = blend.plus(source, piece.offset(), piece.end());
        if (!blended.revivesNoKeyIn(log) || (piece.isCleaned() && !source.isCoveredBy(log))) {
            return false;
        }
        blend = blended;
        return true;
    }

    /** Syncs the file with its last piece. A failure abandons it. */
    void write(Piece piece, Runnable onWritten, Consumer<IOException> onFailure) {
        writing = true;
        Jobs.run(
                parts.reads().checker(),
                () -> {
                    for (Batch batch : piece.batches()) {
                        rewrite.append(batch);
                    }
                    if (piece.end() == segment.endOffset()) {
                        rewrite.finish();
                    }
                },
                () -> {
                    writtenEnd = piece.end();
                    endWriting();
                    onWritten.run();
                },
                failure -> {
                    abandon();
                    endWriting();
                    onFailure.accept(failure);
                });
    }

    /** Once it is complete, and unless it is over. False if the segment has changed meanwhile. */
    boolean swapIn() {
        over = true;
        if (!log.cleaning().swap(rewrite)) {
            return false;
        }
        log.cleaning().onMixed(blend);
        return true;
    }

    void abandon() {
        if (!over && !writing) {
            rewrite.discard();
        }
        over = true;
    }

    private void endWriting() {
        writing = false;
        lastWrittenMs = parts.loop().nowMs();
        if (over) {
            rewrite.discard();
        }
    }

    /** The checksum covers neither the offsets nor the leader epoch. */
    private boolean holds(Batch batch, long offset) {
        return batch.isIntact()
                && batch.baseOffset() <= offset
                && offset < batch.endOffset()
                && batch.leaderEpoch() == log.leaderEpochAt(Math.max(batch.baseOffset(), writtenEnd))
                && batch.leaderEpoch() == log.leaderEpochAt(Math.min(batch.endOffset(), segment.endOffset()) - 1);
    }
}
