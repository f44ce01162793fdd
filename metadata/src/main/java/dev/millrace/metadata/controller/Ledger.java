package dev.millrace.metadata.controller;

import dev.millrace.metadata.Registration;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.raft.Quorum;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One term's decisions on their way into the log. It keeps the state that they lead to, which is ahead of the committed
 * one, and holds back whatever rests on them. When the term ends, both are dropped with it.
 */
final class Ledger {
    /** Answers that wait on a broker that lives but applies nothing are given up beyond this; their callers time out. */
    private static final int AWAITING_BROKERS_MAX = 65_536;

    private static final int LOSSES_LOGGED_MAX = 100;

    private static final Logger log = LoggerFactory.getLogger(Controller.class);

    private record Waiter(long end, Runnable task) {}

    private final Quorum quorum;
    private final ControllerMeters meters;
    private final Queue<Waiter> awaitingCommit = new ArrayDeque<>();
    private final Queue<Waiter> awaitingBrokers = new ArrayDeque<>();
    private final Map<Integer, Long> appliedEnds = new HashMap<>();
    private ClusterState committed;
    private ClusterState ahead;
    private long proposedEnd;

    Ledger(Quorum quorum, ClusterState committed, ControllerMeters meters) {
        this.quorum = quorum;
        this.meters = meters;
        this.committed = committed;
        ahead = committed;
    }

    /** The state once all that has been proposed is committed. */
    ClusterState state() {
        return ahead;
    }

    /** The offset after the last proposal. */
    long proposedEnd() {
        return proposedEnd;
    }

    /** It must be proposed or abandoned before the next one is. */
    Draft draft() {
        return new Draft(ahead);
    }

    /** Proposes the draft unless it is empty: as one entry, or else cut where it allows. */
    void propose(Draft draft) {
        if (!draft.records().isEmpty()) {
            draft.entries().forEach(entry -> proposedEnd = quorum.propose(Records.pack(entry)) + 1);
            ahead = draft.state();
            Tally tally = draft.tally();
            afterCommit(() -> {
                meters.count(tally);
                warnOf(tally.losses);
            });
        }
    }

    /** Also logs what the draft did, once it is true. */
    void propose(Draft draft, String what) {
        propose(draft);
        if (!draft.records().isEmpty()) {
            Tally tally = draft.tally();
            afterCommit(() -> log.info("{}{}", what, tally));
        }
    }

    /** Proposes a decision for each partition. They must not depend on each other. */
    void decideEach(Collection<PartitionId> partitions, BiConsumer<Draft, PartitionId> decision, String what) {
        Draft draft = draft();
        for (PartitionId id : partitions) {
            decision.accept(draft, id);
            draft.allowCut();
        }
        propose(draft, what);
    }

    /** Runs the task once all that has been proposed so far is committed, which may be now. */
    void afterCommit(Runnable task) {
        if (committed.image().end() >= proposedEnd) {
            task.run();
        } else {
            awaitingCommit.add(new Waiter(proposedEnd, task));
        }
    }

    /**
     * Runs the task once every live broker has applied all that has been proposed so far, which may be now. One whose
     * disk has stalled is not waited for: it is sent only so much ahead of that disk.
     */
    void afterBrokersApply(Runnable task) {
        if (awaitingBrokers.size() == AWAITING_BROKERS_MAX) {
            awaitingBrokers.remove();
        }
        awaitingBrokers.add(new Waiter(proposedEnd, task));
        releaseApplied();
    }

    void committed(ClusterState state) {
        committed = state;
        if (state.image().end() >= proposedEnd) {
            ahead = state; // equal by now, and this way there is one copy
        }
        release(awaitingCommit, state.image().end());
        releaseApplied();
    }

    void brokerApplied(int nodeId, long end) {
        appliedEnds.put(nodeId, end);
        releaseApplied();
    }

    private static void warnOf(List<Tally.Loss> losses) {
        losses.stream().limit(LOSSES_LOGGED_MAX).forEach(loss -> log.warn("{}", loss));
        if (losses.size() > LOSSES_LOGGED_MAX) {
            log.warn(
                    "{} more partitions had unclean elections, and may have lost records",
                    losses.size() - LOSSES_LOGGED_MAX);
        }
    }

    private void releaseApplied() {
        if (awaitingBrokers.isEmpty()) {
            return;
        }
        long end = committed.image().end();
        for (Registration broker : committed.image().brokers().values()) {
            if (broker.isLive() && broker.disk() != DiskHealth.STALLED) {
                end = Math.min(end, appliedEnds.getOrDefault(broker.nodeId(), 0L));
            }
        }
        release(awaitingBrokers, end);
    }

    private static void release(Queue<Waiter> waiters, long end) {
        while (!waiters.isEmpty() && waiters.element().end() <= end) {
            waiters.remove().task().run();
        }
    }
}
