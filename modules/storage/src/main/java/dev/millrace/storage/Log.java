package dev.millrace.storage;

import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import io.netty.buffer.ByteBuf;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One partition's batches, in offset order. On the loop. Always start <= high watermark <= end. Each batch begins where
 * the last one ends: what compaction has removed is covered by empty batches, the fillers.
 */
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

    /** The first offset that may be read. It may lie inside a batch, which reads give whole. */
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

    /**
     * Whether the batch can be appended: it begins at the end; or it reaches past the end, and is a
     * filler, which is then trimmed, or the first batch of an empty log, whose start then lies inside it.
     */
    boolean isNext(Batch batch);

    /** The batch is intact and {@link #isNext}. It is copied; see {@link LogStore#afterSync} for durability. */
    void append(Batch batch);

    /**
     * Drops the batches that reach past this offset, and what was learned from them. Where damage hides the batches,
     * the offset is taken to lie between two. A filler goes whole like any batch, so the end may come to lie lower than
     * was asked; but never below the start.
     */
    void truncate(long end);

    /**
     * Moves the start up to this offset, which is at most the end, and the high watermark with it if that is lower. It
     * is journalled, needs no free space, and frees the segments below it shortly. Producers are remembered, and so is
     * the leader epoch of the offset just before the start.
     */
    void deleteBefore(long offset);

    /** What another replica needs to begin at this log's start. Its cost follows the number of producers. */
    LogOrigin origin();

    /**
     * Empties the log, and puts its start, high watermark and end at the origin, be that higher or lower. It is
     * journalled. Leader epochs and producers are then the origin's; the policy and the removal bound stay.
     */
    void restartAt(LogOrigin origin);

    /** The last value given to {@link #rememberHighWatermark}; after a crash, an earlier one. From start to end. */
    long highWatermark();

    /** Cheap: it is saved with the next checkpoint. */
    void rememberHighWatermark(long offset);

    /** Cheap. Until it is called, a log drops nothing and rolls as it did in the last run. */
    void setPolicy(LogPolicy policy);

    /**
     * The start that the policy's retention asks for at this wall time: from the present start up to the high
     * watermark. It changes nothing, reads no file, and costs only as much as there is to drop. Stored batches go by
     * whole segments, the last included; newer ones one by one. A batch without a timestamp is as old as its arrival on
     * this replica.
     */
    long retainedFrom(long wallTimeMs);

    /**
     * The wall time from which {@link #retainedFrom} lies past the start, in constant time: {@link Long#MIN_VALUE} if
     * the log is too large, and {@link Long#MAX_VALUE} if no time will do. It can come closer only with an append, a
     * cut, a compaction, or a new start, policy or high watermark.
     */
    long retentionDueMs();

    /** The size of its segments, and of the batches that are yet to be written to them. In constant time. */
    long sizeBytes();

    /**
     * Below this offset, no record has a later one with its key that is also below it. Only durable swaps count. It is
     * at least the start, and falls only with a truncation or a restart.
     */
    long cleanedEnd();

    /** Tombstones may be removed only below this offset. 0 until it is set; nothing else changes it. */
    long removalBound();

    /** It is journalled if it changes. It may be lowered. */
    void setRemovalBound(long offset);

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
     * truncated or deleted meanwhile, or its start passes the offset.
     * At damage it waits a moment for the repair, and then fails, retriably.
     */
    void readStored(long offset, long end, int maxBytes, Consumer<Result<Batches>> callback);

    /** The first record below {@code end} stamped at or after the time. The callback may run at once. */
    void findByTime(long timestampMs, long end, Consumer<Result<Optional<TimedOffset>>> callback);

    /** The first record below {@code end} that has the largest timestamp. The callback may run at once. */
    void findLatestTime(long end, Consumer<Result<Optional<TimedOffset>>> callback);
}
