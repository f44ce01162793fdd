package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import java.util.List;
import java.util.function.Consumer;

/** A reader's places in any number of partitions. A poll costs only what has changed. On the loop. */
public interface Subscription extends AutoCloseable {
    /** Adds the partition, or moves its place. Polls never move it: to read on, seek to {@link Fetched#nextOffset}. */
    void seek(PartitionId partition, int leaderEpoch, long offset, int maxBytes);

    void remove(PartitionId partition);

    /**
     * Answers once {@code minBytes} of committed batches are there, a partition has failed, the wait is over or another
     * poll begins; perhaps inside the call. It lists the partitions that have batches or a failure, that are new to the
     * subscription, or whose offsets have changed since they were last listed. Partitions take turns at being first,
     * and the first batch is given whatever its size. Seeks and removals count for a poll that is waiting.
     */
    void poll(int minBytes, int maxBytes, long maxWaitMs, Consumer<List<Fetched>> callback);

    /** A waiting poll is answered with nothing. */
    @Override
    void close();
}
