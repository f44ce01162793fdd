package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.SavedLog;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a log's batches are: segments from its start, and a cached tail up to its end. The two overlap, and never leave
 * a gap, because a batch is evicted only after the checkpoint that stored it. So all that lies between the start and
 * the tail is committed on disk. Neither keeps a segment or a batch that ends by the start.
 */
final class LogContents {
    interface Splitter {
        /** Of the segment that holds the offset, the part before the batch that holds it. */
        Segment partBefore(long offset) throws IOException;
    }

    private final PartitionId id;
    private final StoreParts store;
    private final SegmentList segments;
    private final CachedTail tail;
    private long start;

    /** The last checkpoint that was given batches of this log, and how far the files are committed without it. */
    private long plannedBy;

    private long committedBeforePlan;
    private boolean rollWanted;

    LogContents(PartitionId id, SavedLog saved, StoreParts store) {
        this.id = id;
        this.store = store;
        this.start = saved.getStartOffset();
        this.segments = new SegmentList(saved.getSegmentsCount() == 0 ? List.of() : segmentsOf(saved));
        this.tail = new CachedTail(plannedEnd());
    }

    SegmentList segments() {
        return segments;
    }

    CachedTail tail() {
        return tail;
    }

    long start() {
        return start;
    }

    /** Where the first batch that is kept begins: at the start or below it. */
    long firstBaseOffset() {
        return segments.isEmpty() ? tail.start() : segments.at(start).baseOffset();
    }

    /** How far batches have been given their places in segments. */
    long plannedEnd() {
        return segments.isEmpty() ? start : segments.last().endOffset();
    }

    /** How far checkpoints have committed the log to its files. */
    long committedEnd() {
        return store.changes().lastCommitted() >= plannedBy ? plannedEnd() : committedBeforePlan;
    }

    /** The batches that are in no segment yet. The list is good until the tail changes. */
    List<CachedBatch> unplanned() {
        return tail.viewFrom(plannedEnd());
    }

    long sizeBytes() {
        return segments.sizeBytes() + tail.bytesBetween(plannedEnd(), tail.end());
    }

    /** See {@link CleanableLog#unsealedSinceMs}. */
    long unsealedSinceMs() {
        if (rollWanted) {
            return Long.MAX_VALUE;
        }
        if (!segments.isEmpty() && !segments.last().sealed()) {
            return Math.max(0, segments.last().traits().firstTimeMs());
        }
        return plannedEnd() == tail.end()
                ? Long.MAX_VALUE
                : Math.max(0, unplanned().get(0).timeMs());
    }

    /**
     * The committed part of the segment that holds the offset, cached or not; none if the offset is in no such part.
     */
    @Nullable
    Segment committedAt(long offset) {
        long end = Math.max(committedEnd(), tail.start());
        return offset < start || offset >= end ? null : partUpTo(segments.at(offset), end);
    }

    /** What may be read from the file: the rest may not have been written yet. */
    Segment uncachedPartOf(Segment segment) {
        return partUpTo(segment, tail.start());
    }

    /** The part before the cached batch with this base offset. */
    Segment partBeforeCached(Segment segment, long baseOffset) {
        return segment.before(baseOffset, segment.lengthBytes() - tail.bytesBetween(baseOffset, segment.endOffset()));
    }

    /** The offset is at most the end. */
    void dropBefore(long offset) {
        start = offset;
        tail.dropUpTo(offset);
        List<Segment> dropped = segments.dropUpTo(offset);
        if (!dropped.isEmpty()) {
            store.changes().addDropped(dropped);
            store.changes().hurry();
        }
    }

    /** Drops everything. */
    void restartAt(long offset) {
        dropBefore(tail.end());
        start = offset;
        cutTail(offset);
    }

    /** Drops the batches that reach past an offset from the start up to the end, and returns the new end. */
    long cutAt(long offset, Splitter splitter) throws IOException {
        Segment kept = offset > start && offset < plannedEnd() ? splitter.partBefore(offset) : null;
        long end = kept != null ? kept.endOffset() : offset > start ? tail.baseOffsetAt(offset) : start;
        if (end <= start) {
            restartAt(start);
            return start;
        }
        if (kept != null) {
            cutSegments(kept);
        }
        cutTail(end);
        return end;
    }

    /**
     * Takes back the plans, none of them committed, that reach past this part of a segment, and seals it there. False
     * if there are none.
     */
    boolean endSegmentAt(Segment part) {
        long offset = Math.max(part.endOffset(), start);
        boolean isPlanned = offset < plannedEnd() && segments.at(offset).isSameFileAs(part);
        if (isPlanned) {
            cutSegments(part.sealedUp());
        }
        return isPlanned;
    }

    /** Puts new files in the place of committed ones, unless those have changed. The cache forgets what they held. */
    boolean replace(List<Segment> old, List<Segment> replacements) {
        long end = old.get(old.size() - 1).endOffset();
        if (!segments.holdsSealed(old) || end > committedEnd()) {
            return false;
        }
        segments.replace(old, replacements);
        store.changes().addDropped(old);
        tail.dropUpTo(end);
        dropBefore(start);
        return true;
    }

    /** The next checkpoint is to seal the last segment. */
    void roll() {
        rollWanted = true;
    }

    /** Assigns the batches that are in no segment yet to the checkpoint with this number. */
    List<SegmentWrite> planWrites(long checkpoint, LogPolicy policy) {
        committedBeforePlan = committedEnd();
        plannedBy = checkpoint;
        List<SegmentWrite> writes = segments.extend(
                new ArrayList<>(unplanned()),
                new Rolling(
                        policy,
                        id.hashCode(),
                        segments.all().size(),
                        store.changes().changedLogs()),
                base -> Segment.empty(folder(), base, checkpoint, store.sizes().indexIntervalBytes()));
        if (rollWanted && !segments.isEmpty()) {
            segments.seal(segments.last());
        }
        rollWanted = false;
        return writes;
    }

    /** Only the segments that have changed, if the record is partial. */
    void saveTo(SavedLog.Builder saved) {
        List<Segment> unsaved = segments.takeUnsaved();
        (saved.getPartial() ? unsaved : segments.all()).forEach(segment -> saved.addSegments(segment.toProto()));
        saved.setStartOffset(start);
    }

    private void cutTail(long end) {
        tail.truncate(end);
        committedBeforePlan = Math.min(committedBeforePlan, end);
    }

    private void cutSegments(Segment kept) {
        store.changes().addDropped(segments.truncateTo(kept));
        dropBefore(start);
    }

    private Segment partUpTo(Segment segment, long cachedOffset) {
        return segment.endOffset() <= cachedOffset ? segment : partBeforeCached(segment, cachedOffset);
    }

    private List<Segment> segmentsOf(SavedLog saved) {
        Path folder = folder();
        return saved.getSegmentsList().stream()
                .map(segment -> Segment.of(folder, segment))
                .toList();
    }

    private Path folder() {
        return store.folder().folderOf(id);
    }
}
