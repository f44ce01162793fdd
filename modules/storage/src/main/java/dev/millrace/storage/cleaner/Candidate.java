package dev.millrace.storage.cleaner;

import dev.millrace.storage.CleanableLog;
import dev.millrace.storage.LogPolicy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the cleaner remembers of one log that compacts. On the loop. */
final class Candidate {
    private static final Logger LOG = LoggerFactory.getLogger(Candidate.class);
    private static final long MIN_RETRY_MS = 100;
    private static final int MAX_DOUBLINGS = 8;

    private final CleanableLog log;
    private final CleanerMeters meters;
    private WaitingTombstones tombstones;
    private long dirtyBytes;
    private long lastRollMs = Times.AT_ONCE;
    private int failures;
    private boolean inPass;

    // By the loop's clock.
    private long passBegunMs;
    private long restsUntilMs = Long.MIN_VALUE;

    Candidate(CleanableLog log, CleanerMeters meters) {
        this.log = log;
        this.meters = meters;
        this.tombstones = WaitingTombstones.anywhereAfter(log.start(), log.tombstonesDueMs());
    }

    CleanableLog log() {
        return log;
    }

    boolean compacts() {
        return !log.isGone() && log.policy().compacts();
    }

    boolean isInPass() {
        return inPass;
    }

    long restsUntilMs() {
        return restsUntilMs;
    }

    Need need(long wallTimeMs) {
        Need need = Need.of(log, tombstones, wallTimeMs);
        setDirtyBytes(need.dirtyBytes());
        if (!need.isDue()) {
            setFailures(0);
        }
        return need;
    }

    /**
     * Seals the last segment once it is old enough, since no append may come to do so, and gives the wall time at which
     * to call again. The age counts from the last such roll at the earliest, or old timestamps would cause one at each
     * call.
     */
    long rollIfDue(long wallTimeMs) {
        LogPolicy policy = log.policy();
        long ageMs = Math.min(policy.segmentMs(), policy.compaction().maxLagMs());
        lastRollMs = Math.min(lastRollMs, wallTimeMs); // The clock may have been set back.
        long dueMs = Times.plus(Math.max(log.unsealedSinceMs(), lastRollMs), ageMs);
        if (dueMs > wallTimeMs) {
            return dueMs;
        }
        lastRollMs = wallTimeMs;
        log.roll();
        return Times.NEVER;
    }

    void onPassBegun(long nowMs) {
        inPass = true;
        passBegunMs = nowMs;
    }

    void onPassEnded(Outcome outcome, long nowMs, long backoffMs) {
        inPass = false;
        meters.recordPass(outcome, nowMs - passBegunMs);
        long restMs = Math.min(backoffMs, Integer.MAX_VALUE);
        if (outcome instanceof Outcome.Done done) {
            tombstones = done.waiting();
            setFailures(0);
            report(done, nowMs - passBegunMs);
        } else {
            tombstones = WaitingTombstones.anywhereAfter(log.start(), Times.AT_ONCE);
            restMs = Math.max(restMs, MIN_RETRY_MS);
        }
        if (outcome instanceof Outcome.Failed failed) {
            restMs <<= Math.min(failures, MAX_DOUBLINGS);
            setFailures(failures + 1);
            LOG.warn(
                    "Cannot compact log {}, so no replica removes tombstones past offset {}; trying again in {} ms: {}",
                    log.id(),
                    log.cleanedEnd(),
                    restMs,
                    failed.cause().getMessage());
        }
        restsUntilMs = nowMs + restMs;
    }

    /** Takes it off the meters. */
    void forget() {
        setDirtyBytes(0);
        setFailures(0);
    }

    private void report(Outcome.Done done, long tookMs) {
        Gain gain = done.gain();
        if (gain.superseded() + gain.tombstones() > 0) {
            LOG.info(
                    "Compacted log {} up to offset {} in {} ms: {} segments went from {} to {} bytes, losing {} superseded"
                            + " records and {} tombstones",
                    log.id(),
                    done.cleanedEnd(),
                    tookMs,
                    gain.segments(),
                    gain.bytesBefore(),
                    gain.bytesAfter(),
                    gain.superseded(),
                    gain.tombstones());
        }
        if (gain.keyless() > 0) {
            LOG.info("Compaction removed {} records without a key from log {}", gain.keyless(), log.id());
        }
    }

    private void setDirtyBytes(long bytes) {
        meters.addDirtyBytes(bytes - dirtyBytes);
        dirtyBytes = bytes;
    }

    private void setFailures(int count) {
        meters.addFailingLogs(Integer.signum(count) - Integer.signum(failures));
        failures = count;
    }
}
