package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Membership;
import dev.millrace.runtime.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Describes the core, as a {@link QuorumStatus} or in words. */
final class StatusReport {
    private static final long UNKNOWN = -1;

    private StatusReport() {}

    static QuorumStatus of(RaftCore core, Clock clock) {
        Map<Identity, QuorumStatus.Member> known = new HashMap<>();
        List<QuorumStatus.Member> observers = new ArrayList<>();
        if (core.role() instanceof Leader leader) {
            long wallTimeMs = clock.wallTimeMs();
            known.put(core.self(), member(core.self(), core.log().end(), wallTimeMs, wallTimeMs));
            for (Replica replica : leader.replicas()) {
                QuorumStatus.Member member = member(replica, clock);
                known.put(replica.identity(), member);
                if (!core.isVoter(replica.identity())) {
                    observers.add(member);
                }
            }
        }
        List<QuorumStatus.Member> voters = Memberships.seatIds(core.log().membership()).stream()
                .map(nodeId -> settledVoter(core, nodeId))
                .map(voter -> known.getOrDefault(voter, member(voter, UNKNOWN, UNKNOWN, UNKNOWN)))
                .toList();
        return new QuorumStatus(
                core.role().leaderId(), core.term(), core.log().committedEnd(), voters, List.copyOf(observers));
    }

    /** What a node that has long had no leader is waiting for. */
    static String whyLeaderless(RaftCore core) {
        Membership membership = core.log().membership();
        String links = " This node is linked to " + core.roster().linkedIds() + ".";
        if (membership.getVotersCount() == 0) {
            return "It has no log. It copies one from a leader, which takes a majority of voters that have theirs. A"
                    + " cluster is founded only when all of voters "
                    + new TreeSet<>(core.settings().voters().keySet()) + " are up, new and linked." + links;
        }
        List<Integer> wipedIds = core.roster().introduced().stream()
                .filter(peer -> VoterSwap.isAwaited(membership, peer))
                .map(Identity::getNodeId)
                .toList();
        String need = "An election takes " + core.majority() + " of voters " + Memberships.voterIds(membership) + ".";
        return wipedIds.isEmpty()
                ? need + links
                : need + links + " Nodes " + wipedIds + " have lost the logs that they voted with, and only a leader"
                        + " can swap them in: start the other voters, or bring back the lost volumes.";
    }

    /** The node's voter, unless a change to it is under way. */
    private static Identity settledVoter(RaftCore core, int nodeId) {
        return core.log().membershipAt(core.log().committedEnd()).getVotersList().stream()
                .filter(voter -> voter.getNodeId() == nodeId && core.isVoter(voter))
                .findFirst()
                .orElse(Identities.of(nodeId, QuorumStatus.VACANT));
    }

    private static QuorumStatus.Member member(Replica replica, Clock clock) {
        return member(
                replica.identity(),
                replica.lastContactMs() == Replica.NEVER ? UNKNOWN : replica.matchedEnd(),
                wallTimeMs(replica.lastContactMs(), clock),
                wallTimeMs(replica.lastCaughtUpMs(), clock));
    }

    private static QuorumStatus.Member member(Identity identity, long end, long contactMs, long caughtUpMs) {
        return new QuorumStatus.Member(
                identity.getNodeId(), Identities.storageId(identity), end, contactMs, caughtUpMs);
    }

    private static long wallTimeMs(long timeMs, Clock clock) {
        return timeMs == Replica.NEVER ? UNKNOWN : clock.wallTimeMs() - (clock.nowMs() - timeMs);
    }
}
