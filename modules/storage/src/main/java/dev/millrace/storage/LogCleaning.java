package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.SavedLog;
import java.util.List;

/** The side of a log that compaction and repair use, to put new files in the place of old ones. */
final class LogCleaning implements CleanableLog {
    private final PartitionLog log;
    private final LogContents contents;
    private final StoreParts store;
    private final DamageTable damage;
    private final CleaningProgress progress;
    private long removalBound;

    LogCleaning(PartitionLog log, LogContents contents, SavedLog saved, StoreParts store, DamageTable damage) {
        this.log = log;
        this.contents = contents;
        this.store = store;
        this.damage = damage;
        this.progress = new CleaningProgress(saved, store.changes());
        this.removalBound = saved.getRemovalBound();
    }

    @Override
    public PartitionId id() {
        return log.id();
    }

    @Override
    public LogPolicy policy() {
        return log.policy();
    }

    @Override
    public boolean isGone() {
        return log.isDeleted() || log.isClosed() || store.cleaning().isStopped();
    }

    @Override
    public long start() {
        return log.start();
    }

    @Override
    public long end() {
        return log.end();
    }

    @Override
    public long cleanedEnd() {
        return Math.max(start(), progress.durable().cleanedEnd());
    }

    @Override
    public long removalBound() {
        return removalBound;
    }

    @Override
    public long tombstonesDueMs() {
        return progress.durable().tombstonesDueMs();
    }

    @Override
    public List<SegmentSummary> cleanable() {
        return cleanableSegments().stream().map(Segment::summary).toList();
    }

    @Override
    public long unsealedSinceMs() {
        return contents.unsealedSinceMs();
    }

    @Override
    public void roll() {
        if (!isGone()) {
            contents.roll();
            saveSoon();
        }
    }

    @Override
    public Cleaning beginCleaning() {
        return new CleaningPass(log, cleanableSegments(), progress, store, damage);
    }

    void setRemovalBound(long offset) {
        if (offset != removalBound) {
            removalBound = offset;
            store.journal().note(FrameFormat.REMOVAL_BOUND, id(), offset);
            log.saving().markChanged();
            notice();
        }
    }

    /** It counts at once, is saved with the next checkpoint, and ends every pass. */
    void lowerCleanedEnd(long offset) {
        progress.lowerTo(offset);
        log.saving().markChanged();
    }

    /** Right after the swap of a repair, so that one checkpoint saves both. It ends every pass. */
    void onMixed(Blend blend) {
        lowerCleanedEnd(blend.cleanedEnd());
        progress.doubtTombstones();
        setRemovalBound(Math.max(removalBound, blend.removalBound()));
    }

    /** Whether all of the segment is committed, and it grows no more. */
    boolean isSettled(Segment segment) {
        return contents.segments().holdsSealed(List.of(segment));
    }

    /** Begins new files for adjacent segments, which are committed and grow no more. */
    SegmentRewrite rewrite(List<Segment> inputs) {
        return new SegmentRewrite(log, inputs, log.leaderEpochs(), store);
    }

    /**
     * Puts a finished rewrite in its inputs' place. Reads use it at once; a crash before the next checkpoint, which
     * starts soon, brings the inputs back. False, and the rewrite is discarded, if they have changed or the log was
     * cut.
     */
    boolean swap(SegmentRewrite rewrite) {
        if (isGone() || rewrite.isOutdated() || !contents.replace(rewrite.inputs(), rewrite.outputs())) {
            rewrite.discard();
            return false;
        }
        store.space().release(rewrite);
        damage.forgetDropped(log);
        onCleaned();
        return true;
    }

    /** The files or the progress have changed. */
    void onCleaned() {
        saveSoon();
        store.changes().afterCommit(() -> store.cleaning().onCleaned(this));
    }

    /** There may be more to clean. */
    void notice() {
        if (policy().compacts()) {
            store.cleaning().notice(this);
        }
    }

    void saveTo(SavedLog.Builder saved, long checkpoint) {
        progress.saveTo(saved, checkpoint);
        saved.setRemovalBound(removalBound);
        if (policy().compacts()) {
            store.changes().afterCommit(this::notice);
        }
    }

    private List<Segment> cleanableSegments() {
        return contents.segments().sealedUpTo(Math.min(log.highWatermark(), contents.committedEnd()));
    }

    private void saveSoon() {
        log.saving().markChanged();
        store.changes().hurry();
    }
}
