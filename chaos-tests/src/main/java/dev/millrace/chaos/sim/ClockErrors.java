package dev.millrace.chaos.sim;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.sim.Simulation;
import java.util.HashMap;
import java.util.Map;

/**
 * How far the nodes' clocks have been from true time. A node has two: the wall clock, and the wall time of its start
 * carried on by the monotonic clock. Only what both get wrong excuses it for removing a record early.
 */
final class ClockErrors {
    /** Each reading is cut to whole milliseconds. */
    private static final long ROUNDING_MS = 3;

    private record Origin(int run, long wallTimeMs) {}

    private final Simulation simulation;
    private final Map<SimulatedNode, Origin> origins = new HashMap<>();
    private long bothAheadMs;
    private long bothBehindMs;
    private long wallBehindMs;
    private long worstMs;

    ClockErrors(Simulation simulation) {
        this.simulation = simulation;
    }

    /** The node is up. */
    void look(SimulatedNode node) {
        Loop loop = node.machine().loop();
        Origin origin = origins.get(node);
        if (origin == null || origin.run != node.run()) {
            origin = new Origin(node.run(), loop.wallTimeMs() - loop.nowMs());
            origins.put(node, origin);
        }
        long trueMs = Payload.TIMESTAMP_MS + simulation.nowMs();
        long wallErrorMs = loop.wallTimeMs() - trueMs;
        long carriedErrorMs = origin.wallTimeMs + loop.nowMs() - trueMs;
        bothAheadMs = Math.max(bothAheadMs, Math.min(wallErrorMs, carriedErrorMs));
        bothBehindMs = Math.max(bothBehindMs, -Math.max(wallErrorMs, carriedErrorMs));
        wallBehindMs = Math.max(wallBehindMs, -wallErrorMs);
        worstMs = Math.max(worstMs, Math.max(Math.abs(wallErrorMs), Math.abs(carriedErrorMs)));
    }

    /** By how much a careful node may overrate the time since something was stamped. Append times are the wall clock's. */
    long excusedMs(boolean withAppendTimes) {
        return bothAheadMs + (withAppendTimes ? wallBehindMs : bothBehindMs) + ROUNDING_MS;
    }

    /** The largest error of any clock, either way. A careful node may be late by twice this. */
    long worstMs() {
        return worstMs;
    }
}
