package dev.millrace.broker;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The one clock of all partitions. A leader is visited only while it has something open, or when something falls due,
 * so an idle one is free.
 */
final class Upkeep {
    static final long PERIOD_MS = 100;

    /** A visit this late means that the whole process stood still, which is no follower's fault. */
    private static final long PAUSE_MS = 500;

    /** Further alarms wait for the next period, so that many idle logs that expire together hold up no writes. */
    private static final int ALARMS_A_PERIOD = 1000;

    private static final long DELAY_MS_MAX = Long.MAX_VALUE / 2;

    private record Alarm(long atMs, long sequence, PartitionLeader leader) {}

    private final NavigableSet<Alarm> alarms =
            new TreeSet<>(Comparator.comparingLong(Alarm::atMs).thenComparingLong(Alarm::sequence));
    private final Map<PartitionLeader, Alarm> alarmOf = new HashMap<>();
    private List<PartitionLeader> due = new ArrayList<>();
    private long alarmsSet;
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

    /** Visits the leader after the delay, or sooner: only its earliest alarm is kept, so each visit asks again. */
    void addAfter(PartitionLeader leader, long delayMs, long nowMs) {
        long atMs = nowMs + Math.min(delayMs, DELAY_MS_MAX);
        Alarm set = alarmOf.get(leader);
        if (set == null || atMs < set.atMs) {
            cancel(leader);
            var alarm = new Alarm(atMs, alarmsSet++, leader);
            alarms.add(alarm);
            alarmOf.put(leader, alarm);
        }
    }

    /** Cancels the leader's alarm. */
    void cancel(PartitionLeader leader) {
        Alarm alarm = alarmOf.remove(leader);
        if (alarm != null) {
            alarms.remove(alarm);
        }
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
        for (int rung = 0; rung < ALARMS_A_PERIOD && !alarms.isEmpty() && alarms.first().atMs <= nowMs; rung++) {
            PartitionLeader leader = alarms.first().leader;
            cancel(leader);
            leader.requestUpkeep();
        }
        List<PartitionLeader> visiting = due;
        due = new ArrayList<>();
        visiting.forEach(leader -> leader.upkeep(nowMs));
    }
}
