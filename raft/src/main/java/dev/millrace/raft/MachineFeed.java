package dev.millrace.raft;

import dev.millrace.proto.raft.Entry;
import java.util.Optional;

/** Tells the state machine what has changed in the core, in the order that {@link StateMachine} promises. */
final class MachineFeed {
    private static final long NOT_LEADING = -1;

    private final RaftCore core;
    private final RaftLog log;
    private final StateMachine machine;
    private final Snapshotter snapshotter;
    private long appliedEnd;
    private long leadingTerm = NOT_LEADING;
    private int toldLeaderId = Quorum.NO_LEADER;
    private long toldTerm;

    MachineFeed(RaftCore core, StateMachine machine, Snapshotter snapshotter) {
        this.core = core;
        this.log = core.log();
        this.machine = machine;
        this.snapshotter = snapshotter;
    }

    /** After every event, so that the machine never proposes to a core that has stepped down. */
    void catchUp() {
        boolean leads = core.role() instanceof Leader leader && leader.isEstablished();
        if (!leads || leadingTerm != core.term()) {
            resign();
        }
        if (appliedEnd < log.committedEnd()) {
            applyCommitted();
        }
        if (appliedEnd > log.start() && snapshotter.isDue()) {
            snapshotter.take(log.tipAt(appliedEnd), log.membershipAt(appliedEnd), machine.snapshot());
        }
        // Until the founding is committed, there is no cluster to have a leader.
        if (appliedEnd > 0) {
            tellLeader();
        }
        if (leads && leadingTerm == NOT_LEADING) {
            leadingTerm = core.term();
            Optional<Follower> former = core.lastFollowed();
            machine.leading(
                    leadingTerm,
                    former.map(Follower::leaderId).orElse(Quorum.NO_LEADER),
                    former.map(follower -> core.nowMs() - follower.heardMs()).orElse(0L));
        }
    }

    void resign() {
        if (leadingTerm != NOT_LEADING) {
            leadingTerm = NOT_LEADING;
            machine.resigned();
        }
    }

    private void applyCommitted() {
        if (appliedEnd == 0) {
            machine.joined(log.membership().getClusterId());
        }
        if (appliedEnd < log.start()) {
            appliedEnd = log.start();
            machine.restore(appliedEnd, log.snapshot().orElseThrow().body().getChunksList());
        }
        for (; appliedEnd < log.committedEnd(); appliedEnd++) {
            Entry entry = log.entry(appliedEnd);
            snapshotter.count(entry);
            if (entry.hasData()) {
                machine.apply(appliedEnd, entry.getData());
            }
        }
        machine.applied(appliedEnd);
    }

    private void tellLeader() {
        int leaderId = core.role().leaderId();
        if (leaderId != toldLeaderId || (leaderId != Quorum.NO_LEADER && core.term() != toldTerm)) {
            toldLeaderId = leaderId;
            toldTerm = core.term();
            machine.leaderChanged(leaderId, toldTerm);
        }
    }
}
