package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.VoteReply;

/** Has voted for itself in a new term, and asks the others to. */
final class Candidate extends Role {
    private final Poll poll;

    Candidate(RaftCore core) {
        super(core);
        poll = new Poll(core, false);
        deadlineMs = core.nowMs() + core.electionDelayMs();
    }

    @Override
    void enter() {
        leadIfWon();
    }

    @Override
    void expire() {
        core.seekLeader(0, "no majority voted for it");
    }

    @Override
    void resumed() {
        deadlineMs = Math.max(deadlineMs, core.nowMs() + core.retryDelayMs());
    }

    @Override
    void linked(Identity peer) {
        poll.ask(peer);
    }

    @Override
    void voteReplied(Identity voter, VoteReply reply) {
        if (!reply.getPreVote() && !reply.getGranted()) {
            // Silence may be a slow disk, which deserves patience. A refusal is likely a split vote.
            deadlineMs = Math.min(deadlineMs, core.nowMs() + core.retryDelayMs());
        }
        poll.count(voter, reply);
        leadIfWon();
    }

    private void leadIfWon() {
        if (poll.isWon()) {
            core.become(new Leader(core), poll.toString());
        }
    }

    @Override
    public String toString() {
        return "campaigns";
    }
}
