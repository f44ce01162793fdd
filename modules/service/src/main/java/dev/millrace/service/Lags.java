package dev.millrace.service;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import java.util.function.Consumer;

/** Measures how far a reader is behind in any partition. The leader does the work, so no records cross the network. */
public interface Lags {
    /** In place of an age: the record has no timestamp. */
    long NO_AGE = -1;

    /**
     * What is still to be read.
     *
     * @param end the high watermark
     * @param records the offsets from the first record that is left to read up to the end; compaction may have
     *     emptied some of them
     * @param ageMs of that record, by its timestamp and the leader's clock; 0 if there is none
     */
    record Lag(long end, long records, long ageMs) {}

    /** The offset may lie outside the log. The callback runs once, on the loop, and perhaps inside the call. */
    void findLag(PartitionId partition, long offset, long timeoutMs, Consumer<Result<Lag>> callback);
}
