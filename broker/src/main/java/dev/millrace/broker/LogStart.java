package dev.millrace.broker;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.storage.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Where a leader's log starts. The leader moves the start at once, since that may be what frees its disk, and pushes
 * it. Clients hear of it when it has settled: when the whole ISR has synced it, so that no successor starts earlier.
 */
final class LogStart {
    /** Why the start moves. */
    enum Cause {
        RETENTION,
        REQUEST,
        /** An earlier leader moved it, and reached a follower but not this broker. */
        FOLLOWER
    }

    /** How long the controller may take to drop a follower that holds the start up. */
    private static final long DROP_MS = 3000;

    /** @param everywhere whether it also waits for the replicas that could lead from outside the ISR */
    private record Waiter(long start, boolean everywhere, long deadlineMs, Consumer<Result<Long>> callback) {}

    private final BrokerParts broker;
    private final PartitionLeader leader;
    private final Log log;
    private final List<Progress> followers;
    private final Isr isr;
    private final long inherited;
    private final List<Waiter> waiters = new ArrayList<>(0);
    private long synced;
    private long settled;

    /**
     * Followers that lack this start are late. An inherited one counts only once asked for: idle partitions stay free.
     */
    private long wanted;

    LogStart(BrokerParts broker, PartitionLeader leader, List<Progress> followers, Isr isr) {
        this.broker = broker;
        this.leader = leader;
        this.log = leader.log();
        this.followers = followers;
        this.isr = isr;
        this.inherited = log.start();
        if (inherited > 0) {
            sync();
        }
    }

    /**
     * The latest start that clients may have been told, here or by an earlier leader. Whoever joins the ISR needs it.
     */
    long told() {
        return Math.max(inherited, settled);
    }

    /** Whether an offset below the log's start may be called out of range. If not, readers are woken when it may. */
    boolean isGone(long offset) {
        if (offset >= settled) {
            want();
        }
        return offset < settled;
    }

    /** The leader's own disk has this start. */
    long synced() {
        return synced;
    }

    /** The offset is committed. One that is not past the start changes nothing. */
    void moveTo(long offset, Cause cause) {
        if (offset > log.start()) {
            log.deleteBefore(offset);
            broker.meters().recordStartMoved(cause);
            followers.forEach(follower -> follower.stream.sendBounds(follower));
            sync();
            want();
            leader.wakeReaders();
        }
    }

    /** Whichever of the two starts earlier takes the other's start. Their logs match, so it means the same records. */
    void reconcile(Progress follower) {
        moveTo(follower.start, Cause.FOLLOWER);
        if (follower.start < log.start()) {
            follower.stream.sendBounds(follower);
        }
    }

    /** Gives the present start once it has settled. */
    void whenSettled(Consumer<Result<Long>> callback) {
        await(false, broker.settings().replicaLagMs() + DROP_MS, callback);
    }

    /** Gives the present start once every replica that could lead has synced it. */
    void whenEverywhere(long timeoutMs, Consumer<Result<Long>> callback) {
        await(true, timeoutMs, callback);
    }

    boolean needsUpkeep() {
        return settled < wanted || !waiters.isEmpty();
    }

    /** To be called when a replica has synced a start, the ISR has changed, or time has passed. */
    void review(long nowMs) {
        if (leader.hasResigned() || (settled == log.start() && waiters.isEmpty())) {
            return;
        }
        followers.forEach(follower -> follower.expectStart(wanted, nowMs));
        long inIsr = leastAmong(Progress::holdsBackCommits);
        if (inIsr > settled) {
            settled = inIsr;
            leader.wakeReaders();
        }
        long everywhere = leastAmong(isr::couldLead);
        take(waiter -> waiter.start <= (waiter.everywhere ? everywhere : settled))
                .forEach(waiter -> waiter.callback.accept(Result.ok(waiter.start)));
        take(waiter -> waiter.deadlineMs <= nowMs)
                .forEach(waiter -> waiter.callback.accept(whyLate(waiter).asResult()));
    }

    void abandon(Failure why) {
        take(waiter -> true).forEach(waiter -> waiter.callback.accept(why.asResult()));
    }

    private void await(boolean everywhere, long timeoutMs, Consumer<Result<Long>> callback) {
        long nowMs = broker.loop().nowMs();
        waiters.add(new Waiter(log.start(), everywhere, nowMs + timeoutMs, callback));
        review(nowMs);
        if (!waiters.isEmpty()) {
            want();
        }
    }

    private void want() {
        wanted = log.start();
        leader.requestUpkeep();
    }

    private void sync() {
        long start = log.start();
        broker.afterSync(() -> {
            synced = start;
            review(broker.loop().nowMs());
        });
    }

    private long leastAmong(Predicate<Progress> counted) {
        return followers.stream()
                .filter(counted)
                .mapToLong(follower -> follower.start)
                .reduce(synced, Math::min);
    }

    private List<Waiter> take(Predicate<Waiter> over) {
        List<Waiter> taken = waiters.stream().filter(over).toList();
        waiters.removeIf(over);
        return taken;
    }

    private Failure whyLate(Waiter waiter) {
        if (!waiter.everywhere) {
            return ErrorCode.OFFSET_NOT_AVAILABLE.because(
                    "the partition's in-sync replicas have yet to confirm where its log starts");
        }
        List<Integer> lacking = new ArrayList<>(synced < waiter.start ? List.of(broker.nodeId()) : List.of());
        followers.stream()
                .filter(follower -> isr.couldLead(follower) && follower.start < waiter.start)
                .forEach(follower -> lacking.add(follower.nodeId()));
        return ErrorCode.TIMED_OUT.because("the leader has deleted the records before offset " + waiter.start
                + ", but brokers " + lacking + " could lead and have not confirmed it; ask again when they are back");
    }
}
