package dev.millrace.broker;

import java.util.ArrayList;
import java.util.List;

/** The one clock of all partitions. A leader is visited only while it has something open, so an idle one is free. */
final class Upkeep {
    static final long PERIOD_MS = 100;

    /** A visit this late means that the whole process stood still, which is no follower's fault. */
    private static final long PAUSE_MS = 500;

    private List<PartitionLeader> due = new ArrayList<>();
    private long lastVisitMs;
    private long awakeSinceMs;

    Upkeep(long nowMs) {
        lastVisitMs = nowMs;
        awakeSinceMs = nowMs;
    }

    /** Visits the leader once, within a period. */
    void add(PartitionLeader leader) {
        due.add(leader);
    }

    /** When this process last came out of a pause. */
    long awakeSinceMs() {
        return awakeSinceMs;
    }

    void visit(long nowMs) {
        if (nowMs - lastVisitMs > PAUSE_MS) {
            awakeSinceMs = nowMs;
        }
        lastVisitMs = nowMs;
        List<PartitionLeader> visiting = due;
        due = new ArrayList<>();
        visiting.forEach(leader -> leader.upkeep(nowMs));
    }
}
