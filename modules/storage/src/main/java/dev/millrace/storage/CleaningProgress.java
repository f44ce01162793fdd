package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;

/** How far a log has been compacted. What a swap says counts only once its checkpoint has committed. */
final class CleaningProgress {
    record Marks(long cleanedEnd, long tombstonesDueMs) {
        Marks atMost(long offset) {
            return new Marks(Math.min(cleanedEnd, offset), tombstonesDueMs);
        }
    }

    private final Changes changes;
    private Marks latest;

    /** What the checkpoint numbered {@link #savedBy} was given, and what is durable without it. */
    private Marks saved;

    private Marks beforeSave;
    private long savedBy;

    /** Lets a pass notice that what it has learned no longer holds. */
    private int setbacks;

    CleaningProgress(SavedLog log, Changes changes) {
        this.changes = changes;
        latest = new Marks(log.getCleanedEnd(), log.hasTombstonesDueMs() ? log.getTombstonesDueMs() : Long.MAX_VALUE);
        saved = latest;
        beforeSave = latest;
    }

    Marks durable() {
        return changes.lastCommitted() >= savedBy ? saved : beforeSave;
    }

    int setbacks() {
        return setbacks;
    }

    void advance(long cleanedEnd, long tombstonesDueMs) {
        latest = new Marks(Math.max(latest.cleanedEnd(), cleanedEnd), tombstonesDueMs);
    }

    /** It counts at once, and ends every pass. */
    void lowerTo(long offset) {
        latest = latest.atMost(offset);
        saved = saved.atMost(offset);
        beforeSave = beforeSave.atMost(offset);
        setbacks++;
    }

    /** The log has tombstones that no pass has seen. */
    void doubtTombstones() {
        latest = new Marks(latest.cleanedEnd(), 0);
    }

    void saveTo(SavedLog.Builder log, long checkpoint) {
        beforeSave = durable();
        saved = latest;
        savedBy = checkpoint;
        log.setCleanedEnd(latest.cleanedEnd());
        if (latest.tombstonesDueMs() != Long.MAX_VALUE) {
            log.setTombstonesDueMs(latest.tombstonesDueMs());
        }
    }
}
