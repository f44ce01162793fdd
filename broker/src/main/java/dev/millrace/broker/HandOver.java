package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.List;

/**
 * A leader's part in a planned move of one partition. New writes are held while those in flight are replicated, so that
 * none is lost or left in doubt. The held ones are refused after the move, when their clients can be told where to.
 */
final class HandOver {
    /** How long a planned move or stop waits for the writes in flight. */
    static final long DRAIN_MS = 100;

    /** After this the controller must be out of reach, and writes go on. */
    private static final long HOLD_MS = 1000;

    private final BrokerParts broker;
    private final PartitionId id;
    private final int leaderEpoch;
    private final List<Append> held = new ArrayList<>();
    private boolean draining = true;
    private boolean over;

    HandOver(BrokerParts broker, PartitionId id, int leaderEpoch) {
        this.broker = broker;
        this.id = id;
        this.leaderEpoch = leaderEpoch;
        broker.loop().schedule(DRAIN_MS, this::drained);
        broker.loop().schedule(HOLD_MS, this::end);
    }

    /** False if the append is to go ahead. */
    boolean hold(Append append) {
        return !over && held.add(append);
    }

    void drained() {
        if (draining) {
            draining = false;
            broker.session().drained(id, leaderEpoch);
        }
    }

    void end() {
        draining = false;
        over = true;
        broker.admission().putBack(held);
        held.clear();
    }
}
