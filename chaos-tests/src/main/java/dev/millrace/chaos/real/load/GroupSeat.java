package dev.millrace.chaos.real.load;

import dev.millrace.chaos.real.cluster.RunClock;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** A place in a group that one member after another takes for some seconds. For one thread. */
final class GroupSeat implements AutoCloseable {
    private static final long COMMIT_EVERY_MS = 200;
    private static final long STAY_MS_MIN = 2_000;
    private static final long STAY_MS_MAX = 15_000;

    private final IntFunction<GroupMember> newMember;
    private final RunClock clock;
    private @Nullable GroupMember member;
    private int joins;
    private long commitAtMs;
    private long leaveAtMs;

    /** The function gets the member's number, from 1. */
    GroupSeat(IntFunction<GroupMember> newMember, RunClock clock) {
        this.newMember = newMember;
        this.clock = clock;
    }

    /** A member leaves only just after a commit: one whose leaving went unheard would idle its partitions for 45 s. */
    void step() {
        if (member == null) {
            member = newMember.apply(++joins);
            leaveAtMs = clock.nowMs() + ThreadLocalRandom.current().nextLong(STAY_MS_MIN, STAY_MS_MAX);
        }
        boolean isDue = clock.nowMs() >= commitAtMs;
        boolean committed = isDue && member.commit();
        if (isDue) {
            commitAtMs = clock.nowMs() + COMMIT_EVERY_MS;
        }
        if (committed && clock.nowMs() >= leaveAtMs) {
            close();
        } else {
            member.poll();
        }
    }

    @Override
    public void close() {
        GroupMember leaving = member;
        member = null;
        if (leaving != null) {
            leaving.close();
        }
    }
}
