package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.Bounds;
import dev.millrace.proto.peer.LogTip;
import dev.millrace.proto.peer.Origin;
import dev.millrace.proto.peer.Probe;
import dev.millrace.proto.peer.Standing;
import dev.millrace.records.Batch;
import dev.millrace.storage.EpochEnd;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogOrigin;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One partition for the length of one leader epoch in which another broker leads.
 *
 * <p>A log's removal bound makes two promises: no tombstone at or above it has been removed, and the log holds no
 * value that a tombstone below it deletes. A follower keeps both by taking its leader's bound only as far as it has
 * compacted itself, or while it is empty.
 *
 * @param uncleanEpoch the leader epoch that the last unclean election began, or -1
 * @param compacts whether the topic does
 * @param reader hears when the high watermark moves, and when the log is cut
 */
record PartitionFollower(
        PartitionId id,
        Log log,
        int leaderEpoch,
        int uncleanEpoch,
        boolean compacts,
        Restarts restarts,
        LogMeters meters,
        PartitionLeader.@Nullable Reader reader) {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionFollower.class);

    /** Why a follower drops its whole log. */
    enum Restart {
        BEHIND("its leader's log starts after it ends"),
        OUTSTAYED("it may hold values whose tombstones were removed while it was away"),
        DIVERGED("it has deleted or compacted on account of records that its leader does not have");

        private final String reason;

        Restart(String reason) {
            this.reason = reason;
        }
    }

    /** How far the log is deleted and compacted. */
    Standing.Builder standing() {
        return Standing.newBuilder()
                .setPartition(id.toProto())
                .setLeaderEpoch(leaderEpoch)
                .setStart(log.start())
                .setCleanedEnd(log.cleanedEnd())
                .setRemovalBound(log.removalBound());
    }

    /** Drops what cannot be kept under this leader, and says where the log then ends. */
    Standing answer(Probe probe) {
        if (probe.hasCut()) {
            cut(probe.getCut());
        }
        long bound = probe.getRemovalBound();
        // Though it lacks no tombstone, as leader it would show old values whose tombstones its successor has removed.
        boolean stale = Math.max(log.removalBound(), log.cleanedEnd()) < bound;
        if (mayMissTombstones(bound) || (stale && probe.getDispensable())) {
            rebuildUnder(bound);
        }
        return standing()
                .setTip(LogTip.newBuilder()
                        .setLeaderEpoch(log.lastLeaderEpoch())
                        .setEnd(log.end()))
                .build();
    }

    /**
     * Drops the later epochs, which the leader never saw, and what lies past the leader's end of an epoch that both
     * have. So the cut needs no batch read. One that reaches into what is deleted or compacted takes the whole log.
     */
    void cut(LogTip leaders) {
        EpochEnd ours = log.endOfLeaderEpoch(leaders.getLeaderEpoch());
        long end = ours.leaderEpoch() == leaders.getLeaderEpoch() ? Math.min(leaders.getEnd(), ours.end()) : ours.end();
        // A leader that names no epoch names its start. What lies below that is deleted, and no loss.
        boolean deleted = leaders.getLeaderEpoch() == Log.NO_LEADER_EPOCH && leaders.getEnd() > 0;
        long lostFrom = Math.max(log.start(), deleted ? leaders.getEnd() : end);
        if (lostFrom < log.highWatermark()) {
            reportLoss(lostFrom);
        }
        if (deleted) {
            restartAt(LogOrigin.NONE, Restart.BEHIND);
        } else if (end < reliedOnEnd() || (ours.leaderEpoch() == Log.NO_LEADER_EPOCH && log.start() > 0)) {
            restartAt(LogOrigin.NONE, Restart.DIVERGED);
        } else {
            log.truncate(end);
            wakeReader();
        }
    }

    /** Takes the start and the removal bound of a leader that it matches. False if it must be matched anew. */
    boolean follow(Bounds bounds) {
        if (mayMissTombstones(bounds.getRemovalBound())) {
            rebuildUnder(bounds.getRemovalBound());
            return false;
        }
        if (bounds.getStart() > log.end()) {
            if (!bounds.hasOrigin()) {
                return false;
            }
            Origin origin = bounds.getOrigin();
            restartAt(new LogOrigin(bounds.getStart(), origin.getLeaderEpoch(), origin.getProducers()), Restart.BEHIND);
        } else if (bounds.getStart() > log.start()) {
            log.deleteBefore(bounds.getStart());
            wakeReader();
        }
        long bound = Math.min(bounds.getRemovalBound(), log.cleanedEnd());
        if (bound > log.removalBound()) {
            log.setRemovalBound(bound);
        }
        return true;
    }

    /** Appends the batches in the buffer. False, having stopped there, if one is damaged or out of place. */
    boolean append(ByteBuffer batches, long highWatermark) {
        for (int position = 0; position < batches.limit(); ) {
            if (!Batch.fitsAt(batches, position)) {
                return false;
            }
            Batch batch = Batch.at(batches, position);
            if (!follows(batch) || !batch.isIntact()) {
                return false;
            }
            log.append(batch);
            position += batch.sizeBytes();
        }
        long committed = Math.min(highWatermark, log.end());
        if (committed > log.highWatermark()) {
            log.rememberHighWatermark(committed);
            wakeReader();
        }
        return true;
    }

    /**
     * Records below this may have caused others to go. In a compacted log that is any committed one: a pass lets all
     * that it covers supersede from its first swap on, and so did those of the leaders that this log was copied from.
     */
    private long reliedOnEnd() {
        long compactedEnd = Math.max(log.cleanedEnd(), log.removalBound());
        return compacts || compactedEnd > log.start() ? Math.max(compactedEnd, log.highWatermark()) : compactedEnd;
    }

    /**
     * Below a bound, a log can be copied on only from one with the same bound: a higher one lacks tombstones that this
     * log needs, and a lower one has values that this log's bound denies. Bounds are committed offsets, so this never
     * holds for a replica that is in sync or eligible.
     */
    private boolean mayMissTombstones(long leadersBound) {
        boolean sameBound = leadersBound == log.removalBound() && !mayPredateUncleanElection();
        return !sameBound && log.end() < Math.max(leadersBound, log.removalBound());
    }

    /** Such an election gives offsets to other records, so an equal bound may then stand for other tombstones. */
    private boolean mayPredateUncleanElection() {
        return log.lastLeaderEpoch() < uncleanEpoch && !restarts.hasOneSince(id, uncleanEpoch);
    }

    /** In this order, so that no crash leaves the old records under the new bound. */
    private void rebuildUnder(long bound) {
        restartAt(LogOrigin.NONE, Restart.OUTSTAYED);
        log.setRemovalBound(bound);
    }

    private void restartAt(LogOrigin origin, Restart cause) {
        restarts.note(id, uncleanEpoch);
        if (log.end() > 0) {
            meters.recordRestart(cause);
            LOG.info("{} drops offsets {} to {} to copy the log anew: {}", id, log.start(), log.end(), cause.reason);
        }
        if (log.end() > 0 || origin.start() > 0) {
            log.restartAt(origin);
            wakeReader();
        }
    }

    private void wakeReader() {
        if (reader != null) {
            reader.wake();
        }
    }

    private void reportLoss(long from) {
        String loss = id + " loses committed offsets " + from + " to " + (log.highWatermark() - 1);
        if (uncleanEpoch > log.leaderEpochAt(from)) {
            LOG.warn("{}, as the unclean election of leader epoch {} allowed", loss, uncleanEpoch);
        } else {
            LOG.error("{}: its leader of epoch {} does not have them", loss, leaderEpoch);
        }
    }

    /** The checksum covers neither the offset nor the leader epoch. */
    private boolean follows(Batch batch) {
        return log.isNext(batch) && batch.leaderEpoch() >= log.lastLeaderEpoch() && batch.leaderEpoch() <= leaderEpoch;
    }
}
