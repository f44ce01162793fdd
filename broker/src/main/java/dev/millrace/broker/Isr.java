package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * One leader's view of its in-sync replicas: how far they all reach, and who should leave or join. Only the controller
 * changes the ISR, so until it has spoken a commit waits for the old members and the proposed ones alike.
 */
final class Isr {
    private final BrokerParts broker;
    private final PartitionLeader leader;
    private final List<Progress> followers;
    private final Isolation isolation;
    private PartitionState state;
    private boolean proposing;

    Isr(BrokerParts broker, PartitionLeader leader, List<Progress> followers, PartitionState state) {
        this.broker = broker;
        this.leader = leader;
        this.followers = followers;
        this.isolation = new Isolation(broker, leader, followers);
        this.state = state;
        followers.forEach(follower -> follower.inIsr = state.isr().contains(follower.nodeId()));
    }

    boolean isUnderMinimum() {
        return state.isr().size() < minimum();
    }

    /** Whether enough members take batches for a new one to commit. */
    boolean canCommit() {
        int able = state.isr().size();
        for (Progress follower : followers) {
            if (follower.inIsr && follower.stream.refusal() != null) {
                able--;
            }
        }
        return able >= minimum();
    }

    /** Why nothing can commit. A follower's full disk is named, since the cure is then another. */
    Failure shortage() {
        for (Progress follower : followers) {
            Failure refusal = follower.stream.refusal();
            if (refusal != null && refusal.code() == ErrorCode.DISK_FULL) {
                return ErrorCode.DISK_FULL.because("too few replicas have room: " + refusal.message());
            }
        }
        return ErrorCode.NOT_ENOUGH_REPLICAS.because(
                "the partition has " + state.isr().size() + " in-sync replicas and min.insync.replicas is " + minimum()
                        + "; bring its brokers back");
    }

    /** Takes the committed state. A new partition epoch settles the proposal, one way or the other. */
    void update(PartitionState next) {
        if (next.partitionEpoch() != state.partitionEpoch()) {
            state = next;
            proposing = false;
            for (Progress follower : followers) {
                follower.inIsr = next.isr().contains(follower.nodeId());
                follower.proposed = false;
                follower.joining = false;
            }
        }
    }

    /** The least end among the leader's own and those of the followers that a commit waits for. */
    long end(long leaderEnd) {
        long end = leaderEnd;
        for (Progress follower : followers) {
            if (follower.holdsBackCommits()) {
                end = Math.min(end, follower.end);
            }
        }
        return end;
    }

    /** Whether a clean election could choose the follower, now or once an open proposal is committed. */
    boolean couldLead(Progress follower) {
        return follower.holdsBackCommits()
                || state.eligible().contains(follower.nodeId())
                || state.doubtful().contains(follower.nodeId());
    }

    /** Whether time alone may call for a change. */
    boolean needsUpkeep() {
        for (Progress follower : followers) {
            if (follower.inIsr ? follower.isBehind() : isWelcome(follower)) {
                return true;
            }
        }
        return isUnderMinimum() && isolation.canBeReplaced(state, minimum());
    }

    /** Asks for another leader if this one is cut off, and then blames no follower for the wait. */
    void resignIfCutOff(long nowMs) {
        boolean due = isUnderMinimum()
                ? isolation.hasWaitedEnough(state, nowMs)
                : followers.stream().anyMatch(follower -> follower.inIsr && isLate(follower, nowMs));
        if (due && isolation.isCutOff(state, minimum(), nowMs)) {
            followers.forEach(follower -> follower.excuse(nowMs));
            isolation.resign(state, nowMs);
        }
    }

    /** Proposes to drop the members that have held up a write for too long, or have said that they will. */
    void dropLaggards(long nowMs) {
        long limitMs = broker.settings().replicaLagMs();
        followers.stream().filter(follower -> isLate(follower, nowMs)).forEach(late -> excuseIfBlameless(late, nowMs));
        List<Progress> laggards = followers.stream()
                .filter(follower -> follower.isStuck() || isLate(follower, nowMs))
                .toList();
        for (Progress laggard : laggards) {
            laggard.joining = false;
            if (laggard.inIsr) {
                laggard.barredUntilMs = nowMs + limitMs;
            }
        }
        if (!proposing && laggards.stream().anyMatch(laggard -> laggard.inIsr)) {
            laggards.stream().filter(laggard -> laggard.inIsr).forEach(laggard -> laggard.stream.reportLag(nowMs));
            propose(follower -> follower.inIsr && !laggards.contains(follower));
        }
    }

    /** Starts waiting for a follower that keeps up, and proposes it once it has all that may be committed. */
    void consider(Progress follower, long nowMs) {
        if (follower.inIsr) {
            return;
        }
        if (!isWelcome(follower)) {
            follower.joining = false;
        } else if (!follower.joining) {
            follower.joining = nowMs >= follower.barredUntilMs
                    && follower.keepsUp(broker.settings().replicaLagMs() / 4, nowMs);
        }
        if (isReady(follower) && !proposing) {
            propose(other -> other.inIsr || isReady(other));
        }
    }

    private int minimum() {
        return leader.settings().minInSyncReplicas(followers.size() + 1);
    }

    private boolean isLate(Progress follower, long nowMs) {
        return follower.lagMs(broker.upkeep().awakeSinceMs(), nowMs)
                > broker.settings().replicaLagMs();
    }

    /** A leader whose own disk is the cause evicts nobody. */
    private void excuseIfBlameless(Progress late, long nowMs) {
        if (late.end >= leader.ownEnd() && late.start >= leader.start().synced()) {
            late.excuse(nowMs);
        } else if (late.inIsr
                && late.stream.isStarved(late, nowMs - broker.settings().replicaLagMs() / 2)) {
            late.excuse(nowMs);
            broker.session().resign(leader.id(), state.leaderEpoch());
        }
    }

    private boolean isReady(Progress follower) {
        return follower.joining && follower.end >= leader.possiblyCommittedEnd() && hasStart(follower);
    }

    private boolean hasStart(Progress follower) {
        return follower.start >= leader.start().told();
    }

    private boolean isWelcome(Progress follower) {
        Registration registration = broker.metadata().image().broker(follower.nodeId());
        return follower.matched
                && registration != null
                && registration.mayJoinIsr(isUnderMinimum())
                && (follower.stream.refusal() == null || (isUnderMinimum() && !follower.isBehind()))
                && registration.brokerEpoch() == follower.brokerEpoch;
    }

    private void propose(Predicate<Progress> member) {
        Map<Integer, Long> brokerEpochs = new LinkedHashMap<>();
        brokerEpochs.put(broker.nodeId(), broker.session().brokerEpoch());
        for (Progress follower : followers) {
            follower.proposed = member.test(follower);
            if (follower.proposed) {
                brokerEpochs.put(follower.nodeId(), follower.inIsr ? BrokerSession.NO_EPOCH : follower.brokerEpoch);
            }
        }
        proposing = true;
        broker.session()
                .proposeIsr(new BrokerSession.IsrProposal(
                        leader.id(), state.leaderEpoch(), state.partitionEpoch(), brokerEpochs));
    }
}
