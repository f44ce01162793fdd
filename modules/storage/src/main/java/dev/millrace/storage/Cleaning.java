package dev.millrace.storage;

import dev.millrace.records.Batch;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a log's cleanable segments, as they were when it began. Groups of them are rewritten and swapped in, in
 * offset order. Calls are for the loop, unless they say that they block: those are for the cleaner's one worker.
 */
public interface Cleaning {
    /** A segment's batches in order, fillers included, each checked for damage. Its calls block. */
    interface Cursor extends Closeable {
        /** Null at the segment's end. The batch is good until the next call. */
        @Nullable
        Batch next() throws IOException;
    }

    /** New files for adjacent segments. It is ended by one call: {@link Cleaning#swap} or {@link Cleaning#abort}. */
    interface Rewrite {
        /**
         * Blocks. Copies a batch that stays, with the base offset, end and leader epoch that it had. The offsets that
         * are passed over get fillers, so a filler that was read need not be given. Files roll at the policy's size.
         */
        void append(Batch batch) throws IOException;

        /** Blocks. Fills up to the end of the last input, and syncs. */
        void finish() throws IOException;

        /** The bytes appended so far, fillers included. For the worker, or the loop between its jobs. */
        long sizeBytes();
    }

    List<SegmentSummary> segments();

    /** False once the log was truncated, restarted, deleted or closed. A start that moves only refuses some swaps. */
    boolean isValid();

    /**
     * From any thread. Whether the log remembers this batch as one of its producer's last few. Such a batch stays, if
     * only as an empty one with its producer's fields: a replica that copies the log must know a retry of it.
     */
    boolean isRemembered(Batch batch);

    /** Blocks. Starts with the batch that holds the offset. Cursors share a buffer: a store has one open at a time. */
    Cursor open(SegmentSummary segment, long offset) throws IOException;

    /** Holds room for the inputs' size, if there is that much. Its writes fail before they would fill the disk. */
    Rewrite rewrite(List<SegmentSummary> inputs);

    /**
     * Puts a finished rewrite in its inputs' place; the next checkpoint, which starts soon, commits it together with
     * the two values. The next swap need not wait for that. It is refused, and its files are removed, if the pass is
     * not valid, or an input has gone. The pass is then over.
     *
     * @param rewrite null to change only the values
     * @param cleanedEnd see {@link Log#cleanedEnd}; a lower one than the log has changes nothing
     * @param tombstonesDueMs only kept, for {@link CleanableLog#tombstonesDueMs}
     * @param callback runs later: with true once the swap is durable, or with false if it was refused
     * @return false if it was refused
     */
    boolean swap(@Nullable Rewrite rewrite, long cleanedEnd, long tombstonesDueMs, Consumer<Boolean> callback);

    /** Removes the files of a rewrite, finished or not, that no job is using. */
    void abort(Rewrite rewrite);

    /**
     * Takes the failure of a blocking call. Damage goes on to repair, and a failed sync takes the folder offline.
     *
     * @return false if it is no fault: the log has changed under the pass
     */
    boolean onFailed(IOException cause);
}
