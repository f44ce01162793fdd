package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.Batches;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** This broker's replicas of internal topics, for the coordinators that keep their state in them. On the loop. */
public interface InternalLogs {
    /** Follows one topic. It only takes note: it does not call back into the broker from inside these. */
    interface Observer {
        /** The replica is here now, or its role, its committed end or its history has changed. */
        void changed(PartitionId partition, Replica replica);

        /** The broker no longer serves the replica: it is stopping, has lost its registration or its disk, or the like. */
        void gone(PartitionId partition);
    }

    /** One replica, as leader or follower. */
    interface Replica {
        int NOT_LEADER = -1;

        /** The leader epoch in which this broker leads, or {@link #NOT_LEADER}. */
        int ledEpoch();

        long start();

        long end();

        /** Records below this are committed. A restart, an unclean election or a rebuild can lower it. */
        long highWatermark();

        /** Below this, compaction has left at most one record for each key. Tombstones are removed only there. */
        long cleanedEnd();

        /** Of the batch that holds the offset. With the offset, it tells one history from another. */
        int leaderEpochAt(long offset);

        /**
         * At least one committed batch, from an offset below the high watermark. The first may begin earlier, and any may
         * have lost records to compaction. The callback releases the bytes. Like that of an append, it may run inside the
         * call.
         */
        void read(long offset, int maxBytes, Consumer<Result<Batches>> callback);

        /**
         * Appends one batch with {@link Acks#ALL}, in that leader epoch or not at all, and ahead of producers' batches that
         * are held back. Appends keep their order, and those that wait behind a refused one are refused too. The bytes
         * are writable, and stay valid until the callback has run.
         */
        void append(int leaderEpoch, ByteBuffer batch, long timeoutMs, Consumer<AppendOutcome> callback);
    }

    /** Call this before the broker has registered. */
    void observe(String topic, Observer observer);
}
