package dev.millrace.storage;

import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One partition's batches, in offset order. On the loop. */
public interface Log {
    int NO_LEADER_EPOCH = -1;

    /** Takes a batch that lies at {@code memory[index, index + length)}. */
    interface BatchSink {
        /** Valid until this returns; a retained slice of {@code memory} stays valid until it is released. */
        void accept(ByteBuf memory, int index, int length);
    }

    /** Why the log takes no new records, if it has damage of which no replica has a good copy. */
    @Nullable
    Failure whyStopped();

    long start();

    /** The offset of the next append. What lies just before it may not be durable yet. */
    long end();

    /** The leader epoch of the last batch, or {@link #NO_LEADER_EPOCH}. */
    int lastLeaderEpoch();

    /** The leader epoch of the batch that holds the offset; of the last batch at or past the end. */
    int leaderEpochAt(long offset);

    /** The highest leader epoch in the log that is not above this one, and its end; else no epoch, and the start. */
    EpochEnd endOfLeaderEpoch(int leaderEpoch);

    /** How a producer's batch relates to what the log holds from it. Changes nothing. */
    SequenceCheck checkSequence(Batch batch);

    /** The batch is intact and placed at {@link #end}. It is copied; see {@link LogStore#afterSync} for durability. */
    void append(Batch batch);

    /**
     * Drops the batches that reach past this offset, and what was learned from them. Where damage hides the batches, the
     * offset is taken to lie between two.
     */
    void truncate(long end);

    /** The last value given to {@link #rememberHighWatermark}; after a crash, an earlier one. At most the end. */
    long highWatermark();

    /** Cheap: it is saved with the next checkpoint. */
    void rememberHighWatermark(long offset);

    void setSegmentBytes(long bytes);

    /** Before this run's first append: none is to skip the journal, so that {@link LogStore#afterJournalSync} holds. */
    void keepInJournal();

    /** Whether memory holds everything from this offset on. True at the end. */
    boolean isCached(long offset);

    /** The size of the batches that {@link #readCached} would give with no limit, without visiting them. */
    long cachedBytes(long offset, long end);

    /**
     * Gives the sink whole batches, from the one that holds {@code offset}, which {@link #isCached}, up to {@code end}
     * and within {@code maxBytes}; but always the first, if it lies below {@code end}.
     *
     * @return the offset after the last batch given, or {@code offset} if there was none
     */
    long readCached(long offset, long end, int maxBytes, BatchSink sink);

    /**
     * As {@link #readCached}, for an offset that is not cached: from segments, on a worker, checked for damage. It may
     * stop early, but gives at least one batch. The callback runs later, and releases the bytes. It fails if the log is
     * truncated or deleted meanwhile. At damage it waits a moment for the repair, and then fails, retriably.
     */
    void readStored(long offset, long end, int maxBytes, Consumer<Result<Batches>> callback);

    /** The first record below {@code end} stamped at or after the time. The callback may run at once. */
    void findByTime(long timestampMs, long end, Consumer<Result<Optional<TimedOffset>>> callback);

    /** The first record below {@code end} that has the largest timestamp. The callback may run at once. */
    void findLatestTime(long end, Consumer<Result<Optional<TimedOffset>>> callback);
}
