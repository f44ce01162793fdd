package dev.millrace.raft;

import com.google.protobuf.ByteString;
import java.util.List;

/** What the log drives. Called on the loop, never from inside a call to {@link Quorum}. */
public interface StateMachine {
    /** The cluster's id, as soon as this node knows it: once in each run, before any entry or snapshot. */
    void joined(String clusterId);

    /** A committed entry. Offsets rise, with gaps where Raft has entries of its own. */
    void apply(long offset, ByteString entry);

    /** Ends a run of {@link #apply} calls or a {@link #restore}: all entries below {@code end} have been given. */
    void applied(long end);

    /** The state as of the last {@link #applied}. It is immutable: the chunks are produced later, on a worker. */
    Iterable<ByteString> snapshot();

    /** Replaces the state with a snapshot's, which covers the entries below {@code end}. */
    void restore(long end, List<ByteString> chunks);

    /** The leader as far as this node knows, or {@link Quorum#NO_LEADER}. */
    void leaderChanged(int leaderId, long term);

    /**
     * This node leads, and has applied every entry of earlier terms.
     *
     * @param formerLeaderId the leader that it followed last, or {@link Quorum#NO_LEADER}
     * @param silentMs how long ago it last heard from that leader
     */
    void leading(long term, int formerLeaderId, long silentMs);

    /** Follows {@link #leading}, before any entry of another leader is applied. */
    void resigned();
}
