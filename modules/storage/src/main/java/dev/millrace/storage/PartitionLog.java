package dev.millrace.storage;

import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import dev.millrace.runtime.BrokenInvariant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A log: its {@link LogContents} and its {@link LogLineage}. Each change is made to both, and journalled. */
final class PartitionLog implements Log {
    private final PartitionId id;
    private final StoreParts store;
    private final DamageTable damage;
    private final LogContents contents;
    private final CachedTail tail;
    private final LogCleaning cleaning;
    private final LogLineage lineage;
    private final LogSaving saving;
    private LogPolicy policy;
    private long highWatermark;

    /** Lets a read that was away on the worker notice that the log was cut meanwhile. */
    private int cuts;

    /** The checkpoint that makes durable the last of its batches that skipped the journal. */
    private long lastWithBypass;

    private @Nullable Failure stopped;
    private boolean keptInJournal;
    private boolean deleted;
    private boolean closed;

    PartitionLog(PartitionId id, SavedLog saved, StoreParts store, DamageTable damage) {
        this.id = id;
        this.store = store;
        this.damage = damage;
        contents = new LogContents(id, saved, store);
        tail = contents.tail();
        lineage = new LogLineage(saved);
        saving = new LogSaving(this, contents, lineage, store);
        highWatermark = saved.getHighWatermark();
        policy = Rolling.savedIn(saved, store.sizes());
        cleaning = new LogCleaning(this, contents, saved, store, damage);
    }

    @Override
    public @Nullable Failure whyStopped() {
        return stopped;
    }

    @Override
    public long start() {
        return contents.start();
    }

    @Override
    public long end() {
        return tail.end();
    }

    @Override
    public int lastLeaderEpoch() {
        return leaderEpochs().last();
    }

    @Override
    public int leaderEpochAt(long offset) {
        return leaderEpochs().at(offset);
    }

    @Override
    public EpochEnd endOfLeaderEpoch(int leaderEpoch) {
        return leaderEpochs().endOf(leaderEpoch, start(), end());
    }

    @Override
    public SequenceCheck checkSequence(Batch batch) {
        return producers().check(batch);
    }

    @Override
    public boolean isNext(Batch batch) {
        return batch.endOffset() > end()
                && (batch.baseOffset() == end() || (batch.baseOffset() < end() && (batch.isEmpty() || isEmpty())));
    }

    @Override
    public void append(Batch given) {
        requireOpen();
        if (!isNext(given) || (given.leaderEpoch() < lastLeaderEpoch() && !isEmpty())) {
            throw new BrokenInvariant("log " + id + " ends at " + end() + " in leader epoch " + lastLeaderEpoch()
                    + ", but was given offsets " + given.baseOffset() + " to " + given.endOffset() + " of epoch "
                    + given.leaderEpoch());
        }
        Batch batch = given.baseOffset() < end() && given.isEmpty() ? given.trimmed(end(), Long.MAX_VALUE) : given;
        lineage.add(batch, end());
        if (policy.compacts()) {
            store.cleaning().onAppended(batch.sizeBytes());
            if (contents.plannedEnd() == end()) {
                cleaning.notice();
            }
        }
        store.bypass().onAppend(batch.sizeBytes());
        if (!keptInJournal && store.bypass().takes(batch.sizeBytes())) {
            lastWithBypass = store.changes().addBypassed();
            store.journal().bypass(batch, tail);
        } else {
            boolean afterBypass = lastWithBypass > store.changes().lastCommitted();
            store.journal().append(afterBypass ? FrameFormat.APPEND_AFTER_BYPASS : FrameFormat.APPEND, id, batch, tail);
        }
        saving.markChanged();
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
    public void deleteBefore(long offset) {
        requireOpen();
        if (offset > end()) {
            throw new BrokenInvariant("log " + id + " ends at " + end() + ", so it cannot start at " + offset);
        }
        if (offset > start()) {
            contents.dropBefore(offset);
            lineage.forgetBefore(Math.min(contents.firstBaseOffset(), offset - 1));
            highWatermark = Math.max(highWatermark, offset);
            store.journal().note(FrameFormat.DELETE_BEFORE, id, offset);
            onBatchesGone();
        }
    }

    @Override
    public LogOrigin origin() {
        return lineage.originAt(start());
    }

    @Override
    public void restartAt(LogOrigin origin) {
        requireOpen();
        contents.restartAt(origin.start());
        lineage.restartAt(origin);
        highWatermark = origin.start();
        store.journal().note(FrameFormat.RESTART, id, FrameFormat.bodyOf(origin));
        onCut(0);
    }

    @Override
    public long highWatermark() {
        return highWatermark;
    }

    @Override
    public void rememberHighWatermark(long offset) {
        long bounded = Math.max(start(), Math.min(offset, end()));
        if (bounded != highWatermark) {
            if (policy.compacts() && highWatermark < contents.plannedEnd()) {
                cleaning.notice();
            }
            highWatermark = bounded;
            saving.markChanged();
        }
    }

    @Override
    public void setPolicy(LogPolicy next) {
        if (!next.equals(policy)) {
            boolean compacted = policy.compacts();
            policy = next;
            if (compacted || next.compacts()) {
                store.cleaning().notice(cleaning);
            }
        }
    }

    @Override
    public long retainedFrom(long wallTimeMs) {
        return new Retention(policy, contents, highWatermark).startAt(wallTimeMs);
    }

    @Override
    public long retentionDueMs() {
        return new Retention(policy, contents, highWatermark).dueMs();
    }

    @Override
    public long sizeBytes() {
        return contents.sizeBytes();
    }

    @Override
    public long cleanedEnd() {
        return cleaning.cleanedEnd();
    }

    @Override
    public long removalBound() {
        return cleaning.removalBound();
    }

    @Override
    public void setRemovalBound(long offset) {
        requireOpen();
        cleaning.setRemovalBound(offset);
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
        reads().read(offset, end, maxBytes, callback);
    }

    @Override
    public void findByTime(long timestampMs, long end, Consumer<Result<Optional<TimedOffset>>> callback) {
        reads().find(end, lookup -> lookup.firstAtOrAfter(timestampMs), callback);
    }

    @Override
    public void findLatestTime(long end, Consumer<Result<Optional<TimedOffset>>> callback) {
        reads().find(end, TimeLookup::latest, callback);
    }

    /** Truncates. Below the cache this blocks for a short read, since only the file knows where batches begin. */
    void cutAt(long offset) throws IOException {
        requireOpen();
        long target = Math.max(offset, start());
        if (target >= end()) {
            return;
        }
        long end = contents.cutAt(target, reads()::partBefore);
        lineage.truncate(end);
        highWatermark = Math.min(highWatermark, end);
        store.journal().note(FrameFormat.TRUNCATE, id, end);
        onCut(end);
    }

    void delete() {
        requireOpen();
        deleted = true;
        contents.restartAt(start());
        store.journal().delete(id);
        store.changes().addDeleted(id);
        onCut(0);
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

    LogPolicy policy() {
        return policy;
    }

    LeaderEpochs leaderEpochs() {
        return lineage.leaderEpochs();
    }

    Producers producers() {
        return lineage.producers();
    }

    /** The means to put new files in the place of old ones. */
    LogCleaning cleaning() {
        return cleaning;
    }

    LogSaving saving() {
        return saving;
    }

    List<Segment> segments() {
        return contents.segments().all();
    }

    /** See {@link LogContents#committedAt}. */
    @Nullable
    Segment committedAt(long offset) {
        return contents.committedAt(offset);
    }

    /** The committed part of the flaw's segment, unless the flaw was cut off, or the segment has gone. */
    @Nullable
    Segment segmentOf(Flaw flaw) {
        Segment segment = committedAt(Math.max(flaw.offset(), start()));
        return segment != null && segment.isSameFileAs(flaw.segment()) ? segment : null;
    }

    /** Also if the flaw lies below the start, where it may hide later batches. */
    boolean holds(Flaw flaw) {
        return segmentOf(flaw) != null;
    }

    void seal(Segment segment) {
        contents.segments().seal(segment);
    }

    void setStopped(@Nullable Failure why) {
        stopped = why;
    }

    private boolean isEmpty() {
        return start() == end();
    }

    private LogReads reads() {
        return new LogReads(this, contents, store, damage);
    }

    /** What lay from this offset on is gone. */
    private void onCut(long offset) {
        cuts++;
        saving.markCut();
        cleaning.lowerCleanedEnd(offset);
        onBatchesGone();
    }

    private void onBatchesGone() {
        damage.forgetDropped(this);
        cleaning.notice();
        saving.markChanged();
    }

    private void requireOpen() {
        if (deleted || closed) {
            throw new BrokenInvariant("log " + id + " was changed after it was " + (deleted ? "deleted" : "closed"));
        }
    }
}
