package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Lane;
import dev.millrace.runtime.Loop;
import dev.millrace.storage.LogStore;
import org.jspecify.annotations.Nullable;

/**
 * What the partitions of a broker share. Those of internal topics have a lane and an admission of their own, so that
 * they wait for producers' batches neither in a queue, nor on a link, nor on the disk.
 */
record BrokerParts(
        int nodeId,
        Loop loop,
        MetadataView metadata,
        BrokerSession session,
        LogStore store,
        BrokerSettings settings,
        Upkeep upkeep,
        RetentionClock clock,
        Absences absences,
        BackfillPace backfill,
        LogMeters meters,
        Lane lane,
        Admission admission) {
    BrokerParts on(Lane otherLane, Admission itsAdmission) {
        return new BrokerParts(
                nodeId,
                loop,
                metadata,
                session,
                store,
                settings,
                upkeep,
                clock,
                absences,
                backfill,
                meters,
                otherLane,
                itsAdmission);
    }

    boolean isInternal() {
        return lane == Lane.INTERNAL_REPLICATION;
    }

    /** Commits do not count as writes, or a group that reads old records would hold itself back. */
    void written(int bytes) {
        if (bytes > 0 && !isInternal()) {
            backfill.written(bytes);
        }
    }

    /** Runs the task once all that this lane's logs hold is durable. */
    void afterSync(Runnable task) {
        if (isInternal()) {
            store.afterJournalSync(task);
        } else {
            store.afterSync(task);
        }
    }

    /** As {@link LogStore#whyNoAppend}, naming this broker. */
    @Nullable
    Failure whyNoAppend(int bytes) {
        Failure why = store.whyNoAppend(bytes);
        return why == null ? null : why.code().because("on broker " + nodeId + ", " + why.message());
    }
}
