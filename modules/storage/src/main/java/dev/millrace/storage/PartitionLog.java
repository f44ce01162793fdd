package dev.millrace.storage;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import dev.millrace.runtime.BrokenInvariant;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A log: segments from its start, and a cached tail up to its end. The two overlap, and never leave a gap, because a
 * batch is evicted only after the checkpoint that stored it. So all that lies below the tail is committed on disk.
 */
final class PartitionLog implements Log {
    private final PartitionId id;
    private final StoreParts store;
    private final DamageTable damage;
    private final SegmentList segments = new SegmentList();
    private final Producers producers = new Producers();
    private final CachedTail tail;
    private LeaderEpochs leaderEpochs;
    private long highWatermark;

    /** 0 for the store's default. */
    private long segmentBytes;

    /** Lets a read that was away on the worker notice that the log was cut meanwhile. */
    private int cuts;

    /** How many of the first segments the manifest has as they are. */
    private int settledSegments;

    /** The last checkpoint that was given batches of this log, and how far the files are committed without it. */
    private long plannedBy;

    private long committedBeforePlan;
    /** The checkpoint that makes durable the last of its batches that skipped the journal. */
    private long lastWithBypass;

    private @Nullable Failure stopped;
    private boolean keptInJournal;
    private boolean cutSinceSave;
    private boolean changed;
    private boolean deleted;
    private boolean closed;

    PartitionLog(PartitionId id, SavedLog saved, StoreParts store, DamageTable damage) {
        this.id = id;
        this.store = store;
        this.damage = damage;
        if (saved.getSegmentsCount() > 0) {
            Path folder = store.folder().folderOf(id);
            saved.getSegmentsList().forEach(segment -> segments.add(Segment.of(folder, segment)));
        }
        settledSegments = Math.max(0, saved.getSegmentsCount() - 1);
        producers.restore(saved);
        tail = new CachedTail(segments.end());
        leaderEpochs = new LeaderEpochs(saved.getLeaderEpochsList());
        highWatermark = saved.getHighWatermark();
        segmentBytes = saved.getSegmentBytes();
    }

    @Override
    public @Nullable Failure whyStopped() {
        return stopped;
    }

    @Override
    public long start() {
        return segments.start();
    }

    @Override
    public long end() {
        return tail.end();
    }

    @Override
    public int lastLeaderEpoch() {
        return leaderEpochs.last();
    }

    @Override
    public int leaderEpochAt(long offset) {
        return leaderEpochs.at(offset);
    }

    @Override
    public EpochEnd endOfLeaderEpoch(int leaderEpoch) {
        return leaderEpochs.endOf(leaderEpoch, start(), end());
    }

    @Override
    public SequenceCheck checkSequence(Batch batch) {
        return producers.check(batch);
    }

    @Override
    public void append(Batch batch) {
        requireOpen();
        if (batch.baseOffset() != end() || batch.endOffset() <= end() || batch.leaderEpoch() < lastLeaderEpoch()) {
            throw new BrokenInvariant("log " + id + " ends at " + end() + " in leader epoch " + lastLeaderEpoch()
                    + ", but was given offsets " + batch.baseOffset() + " to " + batch.endOffset() + " of epoch "
                    + batch.leaderEpoch());
        }
        store.bypass().onAppend(batch.sizeBytes());
        if (!keptInJournal && store.bypass().takes(batch.sizeBytes())) {
            lastWithBypass = store.changes().addBypassed();
            store.journal().bypass(batch, tail);
        } else {
            boolean afterBypass = lastWithBypass > store.changes().lastCommitted();
            store.journal().append(afterBypass ? FrameFormat.APPEND_AFTER_BYPASS : FrameFormat.APPEND, id, batch, tail);
        }
        leaderEpochs = leaderEpochs.plus(batch);
        producers.add(batch);
        markChanged();
    }

    @Override
    public void truncate(long end) {
        try {
            cutAt(end);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot truncate log " + id + ": " + e.getMessage(), e);
        }
    }

    @Override
    public long highWatermark() {
        return highWatermark;
    }

    @Override
    public void rememberHighWatermark(long offset) {
        long bounded = Math.min(offset, end());
        if (bounded != highWatermark) {
            highWatermark = bounded;
            markChanged();
        }
    }

    @Override
    public void deleteBefore(long offset) {
        throw new UnsupportedOperationException("not built yet");
    }

    @Override
    public void restartAt(long offset) {
        throw new UnsupportedOperationException("not built yet");
    }

    @Override
    public boolean isNext(Batch batch) {
        return batch.baseOffset() == end(); // not built yet
    }

    @Override
    public long retainedFrom(long wallTimeMs) {
        return start(); // not built yet
    }

    @Override
    public long retentionDueMs() {
        return Long.MAX_VALUE; // not built yet
    }

    @Override
    public long sizeBytes() {
        return 0; // not built yet
    }

    @Override
    public long cleanedEnd() {
        return 0; // not built yet
    }

    @Override
    public long removalBound() {
        return 0; // not built yet
    }

    @Override
    public void setRemovalBound(long offset) {
         // not built yet
    }

    @Override
    public void setPolicy(LogPolicy policy) {
        segmentBytes = policy.segmentBytes();
    }

    @Override
    public void keepInJournal() {
        keptInJournal = true;
    }

    @Override
    public boolean isCached(long offset) {
        return offset >= tail.start();
    }

    @Override
    public long cachedBytes(long offset, long end) {
        return tail.bytesBetween(offset, end);
    }

    @Override
    public long readCached(long offset, long end, int maxBytes, BatchSink sink) {
        if (!isCached(offset)) {
            throw new BrokenInvariant("log " + id + " is cached from " + tail.start() + ", not from " + offset);
        }
        return tail.read(offset, end, maxBytes, sink);
    }

    @Override
    public void readStored(long offset, long end, int maxBytes, Consumer<Result<Batches>> callback) {
        if (offset < start() || isCached(offset)) {
            var failure = new Failure(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    "log " + id + " is read from disk from " + start() + " to " + tail.start() + ", not at " + offset);
            store.loop().execute(() -> callback.accept(failure.asResult()));
            return;
        }
        Segment segment = uncachedPartOf(segments.at(offset));
        LeaderEpochs epochs = leaderEpochs;
        SegmentReader reader = store.reads().workerReader();
        readOnWorker(
                lastTry -> reader.read(segment, epochs, offset, end, maxBytes, lastTry),
                batches -> batches.bytes().release(),
                callback);
    }

    @Override
    public void findByTime(long timestampMs, long end, Consumer<Result<Optional<TimedOffset>>> callback) {
        TimeLookup lookup = timeLookup(end);
        find(lookup, () -> lookup.firstAtOrAfter(timestampMs), callback);
    }

    @Override
    public void findLatestTime(long end, Consumer<Result<Optional<TimedOffset>>> callback) {
        TimeLookup lookup = timeLookup(end);
        find(lookup, lookup::latest, callback);
    }

    /** Truncates. Below the cache this blocks for a short read, since only the file knows where batches begin. */
    void cutAt(long offset) throws IOException {
        requireOpen();
        long target = Math.max(offset, start());
        if (target >= end()) {
            return;
        }
        long end;
        if (target < segments.end()) {
            Segment kept = partBefore(target);
            store.changes().addDropped(segments.truncateTo(kept));
            end = kept.endOffset();
        } else {
            end = tail.baseOffsetAt(target);
        }
        tail.truncate(end);
        leaderEpochs = leaderEpochs.truncatedTo(end);
        producers.truncate(end);
        highWatermark = Math.min(highWatermark, end);
        committedBeforePlan = Math.min(committedBeforePlan, end);
        damage.forgetDropped(this);
        cuts++;
        cutSinceSave = true;
        store.journal().truncate(id, end);
        markChanged();
    }

    void delete() {
        requireOpen();
        deleted = true;
        cuts++;
        damage.forgetDropped(this);
        tail.truncate(start());
        store.journal().delete(id);
        store.changes().addDeleted(id);
        store.changes().addDropped(segments.all());
    }

    boolean isDeleted() {
        return deleted;
    }

    void close() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    PartitionId id() {
        return id;
    }

    int cuts() {
        return cuts;
    }

    LeaderEpochs leaderEpochs() {
        return leaderEpochs;
    }

    List<Segment> segments() {
        return segments.all();
    }

    /** How far checkpoints have committed the log to its files. */
    long committedEnd() {
        return store.changes().lastCommitted() >= plannedBy ? segments.end() : committedBeforePlan;
    }

    /** The committed part of the segment that holds the offset, cached or not; none if the offset is in no such part. */
    @Nullable
    Segment committedAt(long offset) {
        long end = Math.max(committedEnd(), tail.start());
        return deleted || offset < start() || offset >= end ? null : partUpTo(segments.at(offset), end);
    }

    /** Whether the flawed batch is still part of the log. */
    boolean holds(Flaw flaw) {
        Segment segment = committedAt(flaw.offset());
        return segment != null && segment.isSameFileAs(flaw.segment());
    }

    void seal(Segment segment) {
        segments.seal(segment);
    }

    /** Takes back the plans, none of them committed, that reach past this part of a segment, and seals it there. */
    void endSegmentAt(Segment part) {
        Segment planned = part.endOffset() < segments.end() ? segments.at(part.endOffset()) : null;
        if (planned != null && planned.isSameFileAs(part)) {
            store.changes().addDropped(segments.truncateTo(part.sealedUp()));
            cutSinceSave = true;
            markChanged();
        }
    }

    void setStopped(@Nullable Failure why) {
        stopped = why;
    }

    /** Assigns the batches that are in no segment yet to the checkpoint with this number. */
    List<SegmentWrite> planWrites(long checkpoint) {
        changed = false;
        committedBeforePlan = committedEnd();
        plannedBy = checkpoint;
        Sizes sizes = store.sizes();
        return segments.extend(
                tail.from(segments.end()),
                segmentBytes > 0 ? segmentBytes : sizes.settings().segmentBytes(),
                base -> Segment.empty(store.folder().folderOf(id), base, checkpoint, sizes.indexIntervalBytes()));
    }

    /** What is new since the last save, or everything after a truncation. Right after {@link #planWrites}. */
    SavedLog save() {
        SavedLog.Builder saved = SavedLog.newBuilder()
                .setPartition(id.toProto())
                .setPartial(!cutSinceSave)
                .addAllLeaderEpochs(leaderEpochs.starts())
                .setHighWatermark(highWatermark)
                .setSegmentBytes(segmentBytes);
        List<Segment> all = segments.all();
        all.subList(cutSinceSave ? 0 : settledSegments, all.size())
                .forEach(segment -> saved.addSegments(segment.toProto()));
        producers.saveTo(saved);
        settledSegments = Math.max(0, all.size() - 1);
        cutSinceSave = false;
        return saved.build();
    }

    /** Of the segment that holds the offset, the part before the batch that holds it. */
    private Segment partBefore(long offset) throws IOException {
        Segment segment = segments.at(offset);
        if (offset == segment.baseOffset()) {
            return segment.before(offset, 0);
        }
        if (isCached(offset)) {
            return partBeforeCached(segment, tail.baseOffsetAt(offset));
        }
        Segment stored = uncachedPartOf(segment);
        try {
            return store.reads().loopReader().partBefore(stored, leaderEpochs, offset);
        } catch (Flaw flaw) {
            // The position cannot be known, and is not needed: reads stop by offset. What stays gets repaired.
            damage.suspect(this, flaw, Damage.FoundBy.READ);
            return stored.before(offset, stored.lengthBytes());
        }
    }

    /** What may be read from the file: the rest may not have been written yet. */
    private Segment uncachedPartOf(Segment segment) {
        return partUpTo(segment, tail.start());
    }

    private Segment partUpTo(Segment segment, long cachedOffset) {
        return segment.endOffset() <= cachedOffset ? segment : partBeforeCached(segment, cachedOffset);
    }

    private Segment partBeforeCached(Segment segment, long baseOffset) {
        return segment.before(baseOffset, segment.lengthBytes() - tail.bytesBetween(baseOffset, segment.endOffset()));
    }

    private TimeLookup timeLookup(long end) {
        List<Segment> stored = segments.all().stream()
                .filter(segment -> !isCached(segment.baseOffset()))
                .map(this::uncachedPartOf)
                .toList();
        return new TimeLookup(store.reads().workerReader(), stored, tail.from(tail.start()), leaderEpochs, end);
    }

    private void find(
            TimeLookup lookup,
            Worker.Job<Optional<TimedOffset>> search,
            Consumer<Result<Optional<TimedOffset>>> callback) {
        lookup.retain();
        readOnWorker(lastTry -> search.run(), found -> {}, result -> {
            lookup.release();
            callback.accept(result);
        });
    }

    private <T> void readOnWorker(StoredRead.Job<T> job, Consumer<T> discard, Consumer<Result<T>> callback) {
        new StoredRead<>(this, store, damage, job, discard, callback).start();
    }

    private void markChanged() {
        if (!changed) {
            changed = true;
            store.changes().addChanged(this);
        }
    }

    private void requireOpen() {
        if (deleted || closed) {
            throw new BrokenInvariant("log " + id + " was changed after it was " + (deleted ? "deleted" : "closed"));
        }
    }
}
