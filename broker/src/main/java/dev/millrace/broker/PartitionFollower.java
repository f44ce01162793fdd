package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.LogTip;
import dev.millrace.records.Batch;
import dev.millrace.storage.EpochEnd;
import dev.millrace.storage.Log;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One partition for the length of one leader epoch in which another broker leads.
 *
 * @param uncleanEpoch the leader epoch that the last unclean election began, or -1
 * @param reader hears when the high watermark moves, and when the log is cut
 */
record PartitionFollower(
        PartitionId id, Log log, int leaderEpoch, int uncleanEpoch, PartitionLeader.@Nullable Reader reader) {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionFollower.class);

    LogTip tip() {
        return LogTip.newBuilder()
                .setLeaderEpoch(log.lastLeaderEpoch())
                .setEnd(log.end())
                .build();
    }

    /**
     * Drops the later epochs, which the leader never saw, and what lies past the leader's end of an epoch that both
     * have. So the cut always falls between two batches, and needs none of them read.
     */
    void cut(LogTip leaders) {
        EpochEnd ours = log.endOfLeaderEpoch(leaders.getLeaderEpoch());
        long end = ours.leaderEpoch() == leaders.getLeaderEpoch() ? Math.min(leaders.getEnd(), ours.end()) : ours.end();
        if (end < log.highWatermark()) {
            reportLoss(end);
        }
        log.truncate(end);
        wakeReader();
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
        return batch.baseOffset() == log.end()
                && batch.leaderEpoch() >= log.lastLeaderEpoch()
                && batch.leaderEpoch() <= leaderEpoch;
    }
}
