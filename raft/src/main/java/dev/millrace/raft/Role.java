package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Receipt;
import dev.millrace.proto.raft.Tip;
import dev.millrace.proto.raft.VoteReply;

/** How a node behaves for the time being. A role hears only messages of the current term, and ignores most events. */
abstract sealed class Role permits Unattached, Prospective, Candidate, Leader, Follower {
    final RaftCore core;
    final RaftLog log;
    final RaftSettings settings;
    /** When {@link #expire} is due. */
    long deadlineMs = Long.MAX_VALUE;

    Role(RaftCore core) {
        this.core = core;
        this.log = core.log();
        this.settings = core.settings();
    }

    int leaderId() {
        return Quorum.NO_LEADER;
    }

    /** Whether this node leads, or has lately heard from the leader itself. */
    boolean vouchesForLeader() {
        return false;
    }

    /** It has just become the node's role. */
    void enter() {}

    void expire() {}

    /** This node was not running for a while, so its peers' silence means nothing. */
    void resumed() {}

    /** Effects are about to be taken: the moment for work that several events can share. */
    void flush() {}

    /** A peer has introduced itself on a new link. */
    void linked(Identity peer) {}

    void unlinked(int peerId) {}

    /** The peer certainly does not lead. */
    void ruledOut(int peerId, String reason) {}

    void answeredPreVote(Identity candidate, Tip tip, boolean granted) {}

    void grantedVote() {}

    void voteReplied(Identity voter, VoteReply reply) {}

    void receipt(Identity follower, Receipt receipt) {}
}
