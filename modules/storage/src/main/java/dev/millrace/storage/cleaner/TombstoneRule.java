package dev.millrace.storage.cleaner;

import dev.millrace.records.Batch;
import dev.millrace.runtime.SteadyClock;
import dev.millrace.storage.CleanableLog;

/**
 * What becomes of the tombstones in a batch, as of the start of a pass. Their time runs only once no replica has the
 * values that they delete: until then a reader may be given such a value, and must still find the tombstone afterwards,
 * on whichever replica leads by then.
 *
 * @param settledEnd every replica has cleaned up to here
 * @param newHorizonMs the deadline for those whose time starts now
 */
record TombstoneRule(long settledEnd, long nowMs, long newHorizonMs) {
    static TombstoneRule of(CleanableLog log, SteadyClock clock) {
        long horizonMs = Times.plus(clock.latestMs(), log.policy().compaction().tombstoneRetentionMs());
        return new TombstoneRule(settledEnd(log), clock.earliestMs(), horizonMs);
    }

    static long settledEnd(CleanableLog log) {
        return Math.min(log.cleanedEnd(), log.removalBound());
    }

    boolean mayGo(Batch batch) {
        return batch.endOffset() <= settledEnd && batch.deleteHorizon() <= nowMs;
    }

    boolean getsHorizon(Batch batch) {
        return batch.endOffset() <= settledEnd && !batch.hasDeleteHorizon() && newHorizonMs != Times.NEVER;
    }

    /** For those that stay: from when another pass has work with them, provided that they are settled. */
    long nextDueMs(Batch batch) {
        if (batch.hasDeleteHorizon()) {
            return batch.deleteHorizon();
        }
        return batch.endOffset() <= settledEnd ? newHorizonMs : Times.AT_ONCE;
    }
}
