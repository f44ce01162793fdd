package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Membership;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides how a node that has lost its log becomes a voter again: its old identity is removed, and then its new one is
 * added. In a single step from ABC to ABD, AD and BC would both be majorities, should C's disk come back. Removing
 * first costs nothing, since C was not answering anyway.
 *
 * <p>The vacancy is in the log, so whoever leads next finishes the swap.
 */
final class VoterSwap {
    private static final Logger LOG = LoggerFactory.getLogger(VoterSwap.class);

    private VoterSwap() {}

    /** Whether the peer's node has a seat, which the peer does not hold. */
    static boolean isAwaited(Membership membership, Identity peer) {
        return !membership.getVotersList().contains(peer)
                && Memberships.seatIds(membership).contains(peer.getNodeId());
    }

    /** The membership that the leader of these replicas is to append now, if any. Vacancies are filled first. */
    static Optional<Membership> nextStep(Membership membership, List<Replica> replicas) {
        List<Identity> newcomers = replicas.stream()
                .filter(replica -> isAwaited(membership, replica.identity()) && replica.isFitToVote())
                .map(Replica::identity)
                .toList();
        for (Identity newcomer : newcomers) {
            if (membership.getVacantNodeIdsList().contains(newcomer.getNodeId())) {
                LOG.info(
                        "Node {} is swapped in as a voter, with log {}",
                        newcomer.getNodeId(),
                        Identities.storageId(newcomer));
                return Optional.of(Memberships.add(membership, newcomer));
            }
        }
        for (Identity newcomer : newcomers) {
            Membership next = Memberships.vacate(membership, newcomer.getNodeId());
            if (canCommit(next, replicas)) {
                LOG.info("Node {} has caught up, so the voter that it used to be is removed", newcomer.getNodeId());
                return Optional.of(next);
            }
        }
        return Optional.empty();
    }

    /** A removal that cannot commit would only shut out the old disk, whose return may be the cure. */
    private static boolean canCommit(Membership next, List<Replica> replicas) {
        long others = replicas.stream()
                .filter(replica ->
                        replica.isResponsive() && next.getVotersList().contains(replica.identity()))
                .count();
        return 1 + others >= Memberships.majority(next);
    }
}
