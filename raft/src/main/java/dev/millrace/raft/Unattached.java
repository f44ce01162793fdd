package dev.millrace.raft;

import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.Identity;
import dev.millrace.proto.raft.Membership;
import java.util.Base64;
import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Knows no leader and may not campaign: an observer, or a voter without its log. Empty voters found the cluster here.
 *
 * <p>Each tells the others when it sees all of them empty, and the lowest founds once all have told it the same. The
 * second round proves that no earlier founding is still on its way from a node that has since been wiped.
 */
final class Unattached extends Role {
    private List<Identity> announced = List.of();

    Unattached(RaftCore core) {
        super(core);
    }

    @Override
    void flush() {
        List<Identity> voters = core.roster().emptyVoters(core.isEmpty());
        if (!voters.equals(announced)) {
            announced = voters;
            core.greetAll();
        }
        if (!voters.isEmpty()
                && voters.get(0).equals(core.self())
                && core.roster().allSeeEmpty(voters)) {
            found(voters);
        }
    }

    /** The entry is of term 0, and is elected, copied and committed like any other. */
    private void found(List<Identity> voters) {
        Membership membership = Membership.newBuilder()
                .setClusterId(newClusterId(core.random()))
                .addAllVoters(voters)
                .build();
        log.append(Entry.newBuilder().setMembership(membership).build());
        core.seekLeader(0, "every voter is empty, so it founds cluster " + membership.getClusterId());
    }

    /** One that starts with a dash would be taken for an option on a command line. */
    static String newClusterId(RandomGenerator random) {
        byte[] bytes = new byte[16];
        String id;
        do {
            random.nextBytes(bytes);
            id = Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
        } while (id.startsWith("-"));
        return id;
    }

    @Override
    public String toString() {
        return "waits for a leader";
    }
}
