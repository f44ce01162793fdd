package dev.millrace.raft;

import dev.millrace.proto.raft.Identity;
import dev.millrace.runtime.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Describes the core as a {@link QuorumStatus}. */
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
        List<QuorumStatus.Member> voters = core.log().membership().getVotersList().stream()
                .map(voter -> known.getOrDefault(voter, member(voter, UNKNOWN, UNKNOWN, UNKNOWN)))
                .toList();
        return new QuorumStatus(
                core.role().leaderId(), core.term(), core.log().committedEnd(), voters, List.copyOf(observers));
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
