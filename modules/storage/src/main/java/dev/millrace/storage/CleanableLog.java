package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import java.util.List;

/** A log as the cleaner sees it. On the loop. What {@link Log} has too means the same here. */
public interface CleanableLog {
    PartitionId id();

    LogPolicy policy();

    /** Whether the log is deleted, or its store closed or offline. */
    boolean isGone();

    long start();

    long end();

    long cleanedEnd();

    long removalBound();

    /** What the last durable swap said; {@link Long#MAX_VALUE} before the first. */
    long tombstonesDueMs();

    /** The first segments, as far as they grow no more, are checkpointed, and lie below the high watermark. */
    List<SegmentSummary> cleanable();

    /**
     * The time of the first batch that is in no sealed segment; {@link Long#MAX_VALUE} if there is none, or a roll is
     * under way. A log rolls by age only as batches arrive: an idle one needs a {@link #roll}.
     */
    long unsealedSinceMs();

    /** Seals all that has been appended, with a checkpoint that starts soon. */
    void roll();

    /** Begins a pass over the segments that are {@link #cleanable} now. It holds nothing, and need not be ended. */
    Cleaning beginCleaning();
}
