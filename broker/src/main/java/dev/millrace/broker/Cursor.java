package dev.millrace.broker;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.Log;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A subscription's place in one partition. */
final class Cursor implements PartitionLeader.Reader {
    final PartitionId partition;

    /** It is in its subscription's queue of cursors that may have news. */
    boolean queued;

    private final Replicas replicas;
    private final Consumer<Cursor> onWake;
    private @Nullable PartitionLeader attached;
    private int leaderEpoch;
    private long offset;
    private int maxBytes;
    private long listedStart = -1;
    private long listedHighWatermark = -1;
    private int moves;
    private boolean removed;

    Cursor(PartitionId partition, Replicas replicas, Consumer<Cursor> onWake) {
        this.partition = partition;
        this.replicas = replicas;
        this.onWake = onWake;
    }

    @Override
    public void wake() {
        onWake.accept(this);
    }

    void seek(int leaderEpoch, long offset, int maxBytes) {
        if (leaderEpoch != this.leaderEpoch) {
            detach();
        }
        this.leaderEpoch = leaderEpoch;
        this.offset = offset;
        this.maxBytes = Math.max(0, maxBytes);
        moves++;
    }

    void remove() {
        detach();
        removed = true;
        moves++;
    }

    /** The leader to read from, or why there is nothing to read here. */
    Result<PartitionLeader> source() {
        PartitionLeader leader = attached;
        if (leader == null || leader.hasResigned()) {
            Result<PartitionLeader> found = replicas.leader(partition, leaderEpoch);
            if (!found.isOk()) {
                attached = null;
                return found;
            }
            leader = found.value();
            leader.addReader(this);
            attached = leader;
        }
        Log log = leader.log();
        if (offset < log.start() ? leader.start().isGone(offset) : offset > log.end()) {
            return outOfRange(leader).asResult();
        }
        return Result.ok(leader);
    }

    private Failure outOfRange(PartitionLeader leader) {
        long start = leader.start().told();
        return ErrorCode.OFFSET_OUT_OF_RANGE.because(
                "offset " + offset + " is outside the log, which starts at " + start
                        + " and ends at " + leader.highWatermark()
                        + (offset >= 0 && offset < start ? "; the records before its start have been deleted" : ""));
    }

    /** As of the last {@link #source}. */
    boolean isPastTheEnd() {
        return attached != null && offset > attached.log().end();
    }

    /** How much a read would give; what has left the cache counts as plenty. */
    long bytesReady(PartitionLeader leader) {
        if (!hasRecords(leader)) {
            return 0;
        }
        Log log = leader.log();
        return log.isCached(offset)
                ? Math.min(Math.max(1, maxBytes), log.cachedBytes(offset, leader.highWatermark()))
                : Integer.MAX_VALUE;
    }

    /** Below a start that has yet to settle there are none, and the cursor waits to be told so. */
    boolean hasRecords(PartitionLeader leader) {
        return offset >= leader.log().start() && offset < leader.highWatermark();
    }

    boolean hasNews(PartitionLeader leader) {
        return hasRecords(leader) || hasUnlistedOffsets(leader);
    }

    boolean hasUnlistedOffsets(PartitionLeader leader) {
        return listedHighWatermark != leader.highWatermark()
                || listedStart != leader.start().told();
    }

    void listed(Fetched fetched) {
        listedStart = fetched.logStart();
        listedHighWatermark = fetched.highWatermark();
    }

    long offset() {
        return offset;
    }

    int maxBytes() {
        return maxBytes;
    }

    /** Rises with each seek or removal, which makes what was read before it stale. */
    int moves() {
        return moves;
    }

    boolean isRemoved() {
        return removed;
    }

    private void detach() {
        if (attached != null) {
            attached.removeReader(this);
            attached = null;
        }
    }
}
