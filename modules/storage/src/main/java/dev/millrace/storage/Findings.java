package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import java.nio.file.Path;
import java.util.OptionalLong;

/** Takes what an {@link Inspector} finds, in the order of the files. A batch is good only during the call. */
public interface Findings {
    /** A log as the last checkpoint left it, ahead of its files. */
    default void log(SavedLog log) {}

    /** What follows is in this file, of which this much counts. */
    default void file(Path file, long sizeBytes) {}

    /** An intact batch of a segment. */
    default void batch(long position, Batch batch) {}

    /** An intact slot of an index. */
    default void slot(long slot, long offset, long position, long maxTimestampBeforeMs) {}

    /** A frame of the journal, ahead of its entries. The state is live, checkpointed, flawed or unknown. */
    default void frame(long position, long sequence, int sizeBytes, String state) {}

    /** A journal entry with an intact batch. */
    default void entry(String type, PartitionId log, Batch batch) {}

    /** A journal entry with an offset, or with nothing that can be shown. */
    default void entry(String type, PartitionId log, OptionalLong offset) {}

    /** The file does not hold what was synced to it. */
    void damage(Path file, String evidence);

    /** Something that does no harm, or that limits the check. */
    void note(Path file, String remark);
}
