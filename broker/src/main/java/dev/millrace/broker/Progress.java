package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.proto.peer.Standing;

/** What a leader knows of one follower's copy of its partition. */
final class Progress {
    private static final long NEVER = Long.MAX_VALUE;

    final PartitionLeader leader;
    final PushStream stream;

    /** The follower's log is a prefix of the leader's, as found on the link that is open now. */
    boolean matched;

    /** The run of the follower that matched. */
    long brokerEpoch = BrokerSession.NO_EPOCH;

    /** The follower holds everything below this, as durably as the topic asks. */
    long end;

    /** The offset of the next push. */
    long pushedEnd;

    long pushedHighWatermark;

    /** The removal bound in the last probe or bounds that it was sent. */
    long pushedRemovalBound;

    /** The follower has synced this start. */
    long start;

    /** How far it last said that it has compacted. */
    long cleanedEnd;

    /** It has been away for so long that the removal bound does not wait for it. */
    boolean leftOut;

    /** It is waiting in its stream for its turn, or for a read from disk. */
    boolean queued;

    boolean inIsr;

    /** Not in the ISR yet, but the high watermark already waits for it, so that it can reach it under any load. */
    boolean joining;

    /** It is in an ISR proposal whose fate is unknown. */
    boolean proposed;

    /** It was dropped for being slow, and may not join again before this time. */
    long barredUntilMs = Long.MIN_VALUE;

    // Lag is the age of a mark: the leader's end at some moment, which the follower has yet to reach.
    private long markEnd;
    private long markMs = NEVER;

    /** How long the follower took to reach the last mark. */
    private long lastLagMs;

    // The same for a start that it has yet to sync.
    private long markStart;
    private long markStartMs = NEVER;

    private long awaySinceMs = NEVER;

    Progress(PartitionLeader leader, PushStream stream, long end) {
        this.leader = leader;
        this.stream = stream;
        this.end = end;
    }

    int nodeId() {
        return stream.peerId();
    }

    boolean holdsBackCommits() {
        return inIsr || joining || proposed;
    }

    /** To be called whenever {@link #end} or the leader's end moves. */
    void measureLag(long leaderEnd, long nowMs) {
        if (markMs != NEVER && end >= markEnd) {
            lastLagMs = nowMs - markMs;
            markMs = NEVER;
        }
        if (markMs == NEVER && end < leaderEnd) {
            markEnd = leaderEnd;
            markMs = nowMs;
        }
    }

    void take(Standing standing) {
        start = standing.getStart();
        cleanedEnd = standing.getCleanedEnd();
        if (start >= markStart) {
            markStartMs = NEVER;
        }
    }

    /** From now on it lags if it has not synced this start. */
    void expectStart(long wanted, long nowMs) {
        if (markStartMs == NEVER && start < wanted) {
            markStart = wanted;
            markStartMs = nowMs;
        }
    }

    boolean isBehind() {
        return markMs != NEVER;
    }

    /** How long it has been holding up a write or a new start, not counting time before {@code sinceMs}. */
    long lagMs(long sinceMs, long nowMs) {
        long oldestMs = Math.min(markMs, markStartMs);
        return oldestMs == NEVER ? 0 : nowMs - Math.max(oldestMs, sinceMs);
    }

    /** The wait so far was the leader's fault. */
    void excuse(long nowMs) {
        markMs = markMs == NEVER ? NEVER : nowMs;
        markStartMs = markStartMs == NEVER ? NEVER : nowMs;
    }

    boolean takesBatches() {
        return matched && stream.refusal() == null;
    }

    void notePresent() {
        awaySinceMs = NEVER;
        leftOut = false;
    }

    void noteAway(long sinceMs) {
        awaySinceMs = Math.min(awaySinceMs, sinceMs);
    }

    boolean isAway() {
        return awaySinceMs != NEVER;
    }

    /** For one that {@link #isAway}. */
    long awayMs(long nowMs) {
        return nowMs - awaySinceMs;
    }

    /** Whether it lacks batches, and has said that its disk will not take them. */
    boolean isStuck() {
        return isBehind() && stream.refusal() != null;
    }

    /** Whether it has everything, or else is following the leader's end closely. */
    boolean keepsUp(long withinMs, long nowMs) {
        return lagMs(Long.MIN_VALUE, nowMs) <= withinMs && (!isBehind() || lastLagMs <= withinMs);
    }

    void match(long brokerEpoch, long end) {
        this.matched = true;
        this.brokerEpoch = brokerEpoch;
        this.end = end;
        this.pushedEnd = end;
        this.pushedHighWatermark = 0;
        this.lastLagMs = Long.MAX_VALUE;
    }

    void unmatch() {
        matched = false;
        joining = false;
    }
}
