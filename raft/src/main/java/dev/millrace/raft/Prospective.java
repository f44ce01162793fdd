package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Tip;
import dev.millrace.proto.raft.VoteReply;
import org.jspecify.annotations.Nullable;

/** A voter that knows no leader. It waits its turn, then asks for pre-votes, which disturb nobody, until it has one. */
final class Prospective extends Role {
    private @Nullable Poll poll;
    /** It gives way once in a round, so that a rival that cannot win cannot hold it back for ever. */
    private boolean gaveWay;

    Prospective(RaftCore core, long delayMs) {
        super(core);
        deadlineMs = core.nowMs() + delayMs;
    }

    @Override
    void enter() {
        if (deadlineMs <= core.nowMs()) {
            expire();
        }
    }

    @Override
    void expire() {
        deadlineMs = core.nowMs() + core.retryDelayMs();
        gaveWay = false;
        poll = new Poll(core, true);
        campaignIfWon(poll);
    }

    @Override
    void linked(Identity peer) {
        if (poll != null) {
            poll.ask(peer);
        }
    }

    @Override
    void answeredPreVote(Identity rival, Tip tip, boolean granted) {
        if (!granted) {
            // The rival has lost the leader too, and has the shorter log: it will support us.
            expire();
            return;
        }
        // Of two that ask each other at once, just one must go on.
        if (!tip.equals(log.tip()) || rival.getNodeId() < settings.nodeId()) {
            poll = null;
        }
        if (!gaveWay) {
            gaveWay = true;
            deadlineMs = Math.max(deadlineMs, core.nowMs() + core.retryDelayMs());
        }
    }

    @Override
    void grantedVote() {
        poll = null;
        deadlineMs = core.nowMs() + core.electionDelayMs();
    }

    @Override
    void voteReplied(Identity voter, VoteReply reply) {
        if (poll != null) {
            poll.count(voter, reply);
            campaignIfWon(poll);
        }
    }

    private void campaignIfWon(Poll preVotes) {
        if (preVotes.isWon()) {
            core.campaign(preVotes.toString());
        }
    }

    @Override
    public String toString() {
        return "seeks a leader";
    }
}
