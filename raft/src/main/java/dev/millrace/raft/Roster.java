package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.RaftMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The peers that are linked to this node now, and what each has said of itself. */
final class Roster {
    private final Identity self;
    private final Set<Integer> initialVoterIds;
    private final Set<Integer> linkedIds = new TreeSet<>();
    private final Map<Integer, RaftMessage> hellos = new TreeMap<>();

    Roster(Identity self, Set<Integer> initialVoterIds) {
        this.self = self;
        this.initialVoterIds = new TreeSet<>(initialVoterIds);
    }

    void opened(int peerId) {
        linkedIds.add(peerId);
    }

    void closed(int peerId) {
        linkedIds.remove(peerId);
        hellos.remove(peerId);
    }

    /** Returns whether that was the peer's first on this link. */
    boolean greeted(RaftMessage hello) {
        return hellos.put(hello.getSender().getNodeId(), hello) == null;
    }

    Set<Integer> linkedIds() {
        return linkedIds;
    }

    List<Identity> introduced() {
        return hellos.values().stream().map(RaftMessage::getSender).toList();
    }

    /** The initial voters in order, if this node is one and all of them are empty. Otherwise none. */
    List<Identity> emptyVoters(boolean selfIsEmpty) {
        if (!selfIsEmpty || !initialVoterIds.contains(self.getNodeId())) {
            return List.of();
        }
        List<Identity> voters = new ArrayList<>();
        for (int id : initialVoterIds) {
            if (id == self.getNodeId()) {
                voters.add(self);
            } else if (helloOf(id).getHello().getEmpty()) {
                voters.add(helloOf(id).getSender());
            } else {
                return List.of();
            }
        }
        return voters;
    }

    /** Whether each of the others has reported exactly these as its own {@link #emptyVoters}. */
    boolean allSeeEmpty(List<Identity> voters) {
        return voters.stream()
                .filter(voter -> !voter.equals(self))
                .map(voter -> helloOf(voter.getNodeId()).getHello().getEmptyVotersList())
                .allMatch(voters::equals);
    }

    private RaftMessage helloOf(int peerId) {
        return hellos.getOrDefault(peerId, RaftMessage.getDefaultInstance());
    }
}
