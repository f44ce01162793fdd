package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import dev.millrace.broker.Logs;
import dev.millrace.chaos.history.Retention;
import dev.millrace.metadata.PartitionState;
import dev.millrace.storage.Log;

/** For one partition: no replica's start passes what is allowed to go, and none that a leader tells goes back. */
final class StartSafety {
    private final Ledger.Account account;
    private final Retention retention;

    StartSafety(Ledger.Account account) {
        this.account = account;
        this.retention = account.partition.retention();
    }

    /** The replica has changed. */
    void check(SimulatedNode node, Log log) {
        long start = log.start();
        if (start > log.highWatermark() || log.highWatermark() > log.end()) {
            throw broken(
                    "%s's log of %s has start %s, high watermark %s and end %s",
                    node, account.id, start, log.highWatermark(), log.end());
        }
        if (start > retention.allowedStart()) {
            Lifetime lifetime = account.lifetime()
                    .orElseThrow(
                            () -> broken("%s's log of %s starts at %s, and must keep all", node, account.id, start));
            // One move may drop young records for the log's size, and then older ones behind them for their age.
            if (lifetime.allowsShrinkingTo(retention.isOver(start - 1) ? Long.MAX_VALUE : log.sizeBytes())) {
                retention.allowBelow(start);
            }
            retention.found(node.toString(), start);
        }
    }

    /** The replica may be elected. */
    void checkHolds(SimulatedNode node, long start, PartitionState state) {
        if (start < retention.promisedStart()) {
            throw broken(
                    "%s may lead %s, but its log starts at %s and clients were told %s: %s",
                    node, account.id, start, retention.promisedStart(), state);
        }
    }

    /**
     * Asks as a client would. A deposed leader may still tell an old start. Retention does not wait for replicas that are
     * electable and away, so while there are any, the answer promises nothing.
     */
    void askLeader(SimulatedNode node, PartitionState own, PartitionState newest) {
        if (account.lifetime().isEmpty()) {
            return;
        }
        long promised = own.leaderEpoch() == newest.leaderEpoch() ? retention.promisedStart() : 0;
        node.service().localLogs().findOffset(account.id, own.leaderEpoch(), Logs.EARLIEST, answer -> {
            if (answer.isOk() && allElectableAreInSync(node)) {
                retention.told("a client of " + node, answer.value().offset(), promised);
            } else if (answer.isOk()) {
                retention.shown("a client of " + node, answer.value().offset(), promised);
            }
        });
    }

    private boolean allElectableAreInSync(SimulatedNode leader) {
        PartitionState state = leader.node().metadata().image().partition(account.id);
        return state != null && state.eligible().isEmpty() && state.doubtful().isEmpty();
    }
}
