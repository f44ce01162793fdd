package dev.millrace.chaos.sim;

import static dev.millrace.chaos.sim.Safety.broken;

import com.google.common.collect.Maps;
import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.history.Keying;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The replicas of a keyed partition, at rest. They remove records each at its own pace, so they need not be equal: each
 * must hold all that may not go, and all must give the same view.
 */
final class KeyedAudit {
    private final Ledger.Account account;
    private final Keying keying;

    KeyedAudit(Ledger.Account account) {
        this.account = account;
        this.keying = account.lifetime().orElseThrow().keying();
    }

    void check(List<ReplicaScan> replicas, long end) {
        replicas.forEach(replica -> readThrough(replica, end));
        long start = replicas.stream().mapToLong(ReplicaScan::start).max().orElseThrow();
        ReplicaScan first = replicas.get(0);
        for (ReplicaScan other : replicas) {
            var difference = Maps.difference(view(first, start), view(other, start));
            if (!difference.areEqual()) {
                throw broken(
                        "%s and %s give other views of %s: %s", first.node(), other.node(), account.id, difference);
            }
        }
    }

    private void readThrough(ReplicaScan replica, long end) {
        String name = replica.node() + "'s disk";
        if (replica.end() != end) {
            throw broken("%s has %s up to offset %s, and clients read up to %s", name, account.id, replica.end(), end);
        }
        account.partition
                .retention()
                .shown(name, replica.start(), account.partition.retention().promisedStart());
        Cursor cursor = account.partition.cursorAtRest(name);
        cursor.seek(replica.start());
        replica.recordsFrom(0).forEach(record -> account.read(cursor, record));
        cursor.passTo(end);
        cursor.reachedEnd();
    }

    /** Each live key's last record; or each offset's record, in a topic that was never compacted. */
    private Map<Long, Shown> view(ReplicaScan replica, long start) {
        Map<Long, Shown> view = new TreeMap<>();
        for (Shown record : replica.recordsFrom(start)) {
            long key = keying.keyOf(record.value());
            if (!account.mayBeCompacted()) {
                view.put(record.offset(), record);
            } else if (keying.isTombstone(record.value())) {
                view.remove(key);
            } else {
                view.put(key, record);
            }
        }
        return view;
    }
}
