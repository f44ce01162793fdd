package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import dev.millrace.broker.Logs;
import dev.millrace.chaos.history.Retention;
import dev.millrace.storage.Log;

/** For one partition: no replica's start passes what is allowed to go, and none that a leader tells goes back. */
final class StartSafety {
    private final Ledger.Account account;
    private final Retention retention;
    private int toldInEpoch;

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
                    .orElseThrow(() -> broken("%s's log of %s starts at %s, and must keep all", node, account.id, start));
            if (lifetime.allowsShrinkingTo(log.sizeBytes())) {
                retention.allowBelow(start);
            }
            retention.found(node.toString(), start);
        }
    }

    /** Asks as a client would. A deposed leader may still tell an old start. */
    void askLeader(SimulatedNode node, int leaderEpoch) {
        if (account.lifetime().isEmpty() || leaderEpoch < toldInEpoch) {
            return;
        }
        long promised = retention.promisedStart();
        node.service().localLogs().findOffset(account.id, Logs.ANY_LEADER_EPOCH, Logs.EARLIEST, answer -> {
            if (answer.isOk()) {
                toldInEpoch = Math.max(toldInEpoch, leaderEpoch);
                retention.told("a client of " + node, answer.value().offset(), promised);
            }
        });
    }
}
