package dev.millrace.broker;

import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import java.util.List;

/**
 * Tells when a leader is on the wrong side of a broken network: it hears too few followers to commit, while enough
 * others are active to do without it. Dropping those would stop the partition, so the leader resigns instead.
 */
final class Isolation {
    private static final long PATIENCE_MS_MAX = 30_000;

    /** How long a leader holds on if only a doubtful replica can follow it. */
    private static final long LAST_RESORT_MS = 10_000;

    private final BrokerParts broker;
    private final PartitionLeader leader;
    private final List<Progress> followers;
    private long lastTryMs;

    Isolation(BrokerParts broker, PartitionLeader leader, List<Progress> followers) {
        this.leader = leader;
        this.broker = broker;
        this.followers = followers;
        this.lastTryMs = broker.loop().nowMs();
    }

    /** Whether the followers could make the minimum without this leader, and one of them may lead. */
    boolean canBeReplaced(PartitionState state, int minimum) {
        return suffice(followers, state, minimum);
    }

    boolean isCutOff(PartitionState state, int minimum, long nowMs) {
        List<Progress> silent = silent(nowMs);
        long heard = followers.stream()
                .filter(follower -> !silent.contains(follower) && isFit(follower))
                .count();
        return 1 + heard < minimum && suffice(silent, state, minimum);
    }

    /**
     * Below the minimum a leader that resigns stays eligible, so where no two brokers can talk the partition would go
     * round. Hence each leader waits as long again as the silence had lasted when it took over, or last asked to go.
     */
    boolean hasWaitedEnough(PartitionState state, long nowMs) {
        long heardMs = silent(nowMs).stream()
                .mapToLong(follower -> follower.stream.heardMs())
                .max()
                .orElse(nowMs);
        long leastMs = hasSureSuccessor(state) ? broker.settings().replicaLagMs() : LAST_RESORT_MS;
        long patienceMs = Math.max(leastMs, Math.min(lastTryMs - heardMs, PATIENCE_MS_MAX));
        return nowMs - Math.max(lastTryMs, heardMs) >= patienceMs;
    }

    void resign(PartitionState state, long nowMs) {
        lastTryMs = nowMs;
        silent(nowMs).forEach(follower -> follower.stream.reportSilence(nowMs));
        if (hasSureSuccessor(state)) {
            broker.session().resign(leader.id(), leader.leaderEpoch());
        } else {
            broker.session().resignAsLastResort(leader.id(), leader.leaderEpoch());
        }
    }

    private boolean hasSureSuccessor(PartitionState state) {
        return followers.stream().anyMatch(follower -> isFit(follower) && isComplete(follower, state));
    }

    private static boolean isComplete(Progress follower, PartitionState state) {
        return follower.inIsr || state.eligible().contains(follower.nodeId());
    }

    private List<Progress> silent(long nowMs) {
        long sinceMs = nowMs - broker.settings().replicaLagMs() / 2;
        return followers.stream()
                .filter(follower -> follower.stream.heardMs() < sinceMs)
                .toList();
    }

    private boolean suffice(List<Progress> others, PartitionState state, int minimum) {
        List<Progress> fit = others.stream().filter(this::isFit).toList();
        List<Integer> doubtful = state.trustedDoubtful(leader.settings());
        return fit.size() >= minimum
                && fit.stream()
                        .anyMatch(follower -> isComplete(follower, state) || doubtful.contains(follower.nodeId()));
    }

    private boolean isFit(Progress follower) {
        Registration registration = broker.metadata().image().broker(follower.nodeId());
        return registration != null && registration.mayJoinIsr(false);
    }
}
