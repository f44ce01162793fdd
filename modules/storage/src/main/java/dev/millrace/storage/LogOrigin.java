package dev.millrace.storage;

import com.google.protobuf.ByteString;

/**
 * What a log knows of all that lies before its start: with it, another replica can begin there.
 *
 * @param leaderEpoch that of the offset just before the start
 * @param producers what is remembered of them from batches that end by the start, in a form that only logs read
 */
public record LogOrigin(long start, int leaderEpoch, ByteString producers) {
    /** A new log's. */
    public static final LogOrigin NONE = new LogOrigin(0, Log.NO_LEADER_EPOCH, ByteString.EMPTY);
}
