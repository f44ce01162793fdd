package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Membership;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Reads a membership, and makes those that differ from it by one voter. */
final class Memberships {
    private Memberships() {}

    static int majority(Membership membership) {
        return membership.getVotersCount() / 2 + 1;
    }

    static List<Integer> voterIds(Membership membership) {
        return membership.getVotersList().stream().map(Identity::getNodeId).toList();
    }

    /** The nodes that vote, or will again once they are swapped in. In order. */
    static List<Integer> seatIds(Membership membership) {
        return Stream.concat(voterIds(membership).stream(), membership.getVacantNodeIdsList().stream())
                .sorted()
                .toList();
    }

    /** Without that node's voter, but with its seat kept. */
    static Membership vacate(Membership membership, int nodeId) {
        return membership.toBuilder()
                .removeVoters(voterIds(membership).indexOf(nodeId))
                .addVacantNodeIds(nodeId)
                .build();
    }

    /** With that voter, whose node has none. */
    static Membership add(Membership membership, Identity voter) {
        List<Identity> voters = Stream.concat(membership.getVotersList().stream(), Stream.of(voter))
                .sorted(Comparator.comparingInt(Identity::getNodeId))
                .toList();
        List<Integer> vacantIds = membership.getVacantNodeIdsList().stream()
                .filter(id -> id != voter.getNodeId())
                .toList();
        return membership.toBuilder()
                .clearVoters()
                .addAllVoters(voters)
                .clearVacantNodeIds()
                .addAllVacantNodeIds(vacantIds)
                .build();
    }
}
