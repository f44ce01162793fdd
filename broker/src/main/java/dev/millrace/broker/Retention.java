package dev.millrace.broker;

import dev.millrace.metadata.TopicSettings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogPolicy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A leader's deletion of what its topic's settings do not keep. A record goes when it falls due. One that is overdue on
 * arrival stays until the next periodic check, as in Kafka: its producer may well read it back first.
 */
final class Retention {
    private static final Logger LOG = LoggerFactory.getLogger(Retention.class);

    /** A time by which nothing has expired, so that only size counts. */
    private static final long LONG_AGO_MS = -1;

    private static final long NEVER = Long.MAX_VALUE;

    private final BrokerParts broker;
    private final PartitionLeader leader;
    private final boolean replicated;
    private long retentionMs;
    private long nextCheckMs = NEVER;

    Retention(BrokerParts broker, PartitionLeader leader, boolean replicated) {
        this.broker = broker;
        this.leader = leader;
        this.replicated = replicated;
        this.retentionMs = leader.settings().retentionMs();
    }

    static LogPolicy policyOf(TopicSettings settings) {
        return new LogPolicy(
                settings.segmentBytes(),
                settings.segmentMs(),
                settings.segmentJitterMs(),
                settings.retentionMs(),
                settings.retentionBytes(),
                new LogPolicy.Compaction(
                        settings.compacts(),
                        settings.minDirtyRatio(),
                        settings.minCompactionLagMs(),
                        settings.maxCompactionLagMs(),
                        settings.tombstoneRetentionMs()));
    }

    /** Deletes what is due, and has the leader visited again when more will be. */
    void review(long nowMs) {
        if (retentionMs != leader.settings().retentionMs()) {
            retentionMs = leader.settings().retentionMs();
            nextCheckMs = nowMs;
        }
        deleteAsOf(LONG_AGO_MS);
        if (leader.log().retentionDueMs() == NEVER) {
            nextCheckMs = NEVER;
            return;
        }
        long waitMs = replicated ? broker.clock().awaitSecondOpinionMs(retentionMs) : 0;
        if (waitMs > 0) {
            // A follower that answers brings a visit sooner.
            broker.upkeep().addAfter(leader, Math.min(waitMs, broker.settings().retentionCheckMs()), nowMs);
        } else {
            expire(broker.clock().timeMs(retentionMs), nowMs);
        }
    }

    private void expire(long timeMs, long nowMs) {
        if (nowMs >= nextCheckMs || broker.store().health() == DiskHealth.FULL) {
            nextCheckMs = NEVER;
            deleteAsOf(timeMs);
        }
        long dueMs = leader.log().retentionDueMs();
        if (dueMs != NEVER) {
            long waitMs = Math.min(broker.settings().retentionCheckMs(), dueMs > timeMs ? dueMs - timeMs : retentionMs);
            nextCheckMs = Math.min(nextCheckMs, nowMs + Math.min(waitMs, Integer.MAX_VALUE));
            broker.upkeep().addAfter(leader, nextCheckMs - nowMs, nowMs);
        }
    }

    private void deleteAsOf(long timeMs) {
        Log log = leader.log();
        if (log.retentionDueMs() <= timeMs) {
            leader.start().moveTo(log.retainedFrom(timeMs), LogStart.Cause.RETENTION);
            LOG.debug("Retention has moved the start of {} to offset {}", leader.id(), log.start());
        }
    }
}
