package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.RaftMessage;
import dev.millrace.proto.raft.VoteReply;
import dev.millrace.proto.raft.VoteRequest;
import java.util.Set;
import java.util.TreeSet;

/** One round of asking the voters for their votes or pre-votes. */
final class Poll {
    private final RaftCore core;
    private final boolean preVote;
    private final Set<Integer> supporterIds = new TreeSet<>();

    /** Asks every voter. This node supports itself. */
    Poll(RaftCore core, boolean preVote) {
        this.core = core;
        this.preVote = preVote;
        supporterIds.add(core.self().getNodeId());
        core.roster().introduced().forEach(this::ask);
    }

    void ask(Identity peer) {
        if (core.isVoter(peer)) {
            VoteRequest.Builder request = VoteRequest.newBuilder()
                    .setPreVote(preVote)
                    .setTip(core.log().tip());
            core.sendWhenDurable(peer.getNodeId(), RaftMessage.newBuilder().setVoteRequest(request));
        }
    }

    void count(Identity peer, VoteReply reply) {
        boolean answersThis =
                reply.getPreVote() == preVote && reply.getCandidate().equals(core.self());
        if (answersThis && reply.getGranted() && core.isVoter(peer)) {
            supporterIds.add(peer.getNodeId());
        }
    }

    boolean isWon() {
        return supporterIds.size() >= core.majority();
    }

    @Override
    public String toString() {
        return "it has the " + (preVote ? "pre-votes" : "votes") + " of " + supporterIds;
    }
}
