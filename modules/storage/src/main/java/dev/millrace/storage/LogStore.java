package dev.millrace.storage;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The logs of one data folder. On the loop. Callbacks never run inside the call that registers them. */
public interface LogStore {
    /** The partition's log, empty if it is new. A log costs no file until its first append. */
    Log log(PartitionId id);

    /** Every log that was recovered or asked for, and not deleted. */
    Set<PartitionId> ids();

    /** Removes the log and, shortly, its files. Its {@link Log} is not used again. */
    void delete(PartitionId id);

    /** Runs the task once every append, truncation and deletion made so far is durable. Tasks run in order. */
    void afterSync(Runnable task);

    /** The same for the logs that are {@link Log#keepInJournal kept in the journal}. It does not wait for others' bulk. */
    void afterJournalSync(Runnable task);

    /** The one listener hears of a log after each durable swap, which may have changed its cleaned end and its size. */
    void watchCleaning(Consumer<PartitionId> listener);

    /**
     * False while the disk is behind and the cache is full. Appends still succeed, in memory: the callers bound them.
     */
    boolean hasRoom();

    /** Runs the task once {@link #hasRoom} holds. */
    void whenRoom(Runnable task);

    /** From any thread. Once {@link DiskHealth#OFFLINE}, no sync completes any more. */
    DiskHealth health();

    /**
     * Why batches of this size are not to be appended now: {@code DISK_FULL}, or {@code STORAGE_ERROR} while a write is
     * stuck or once the folder is offline. Cheap enough to ask for each append.
     */
    @Nullable
    Failure whyNoAppend(int bytes);

    /**
     * Checkpoints everything and closes the files. No call may follow. The stop does not count as clean if the
     * folder is offline, or the checkpoint finds no room.
     *
     * @param clean what the next run is told of this stop
     */
    void close(boolean clean, Runnable onClosed);
}
