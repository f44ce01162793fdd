package dev.millrace.storage.cleaner;

import dev.millrace.proto.PartitionId;
import dev.millrace.runtime.ClockDoubt;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.SteadyClock;
import dev.millrace.storage.CleanableLog;
import dev.millrace.storage.CleanableStore;
import dev.millrace.storage.LogPolicy;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts the logs of one store. It looks at a log only when the store names it, or a time of that log's has come.
 * Logs that are due queue by size, and the first of each queue take turns a step at a time, so that a small log never
 * waits for a huge one. On the loop.
 */
public final class Cleaner {
    private static final Logger LOG = LoggerFactory.getLogger(Cleaner.class);

    /** The largest pass that each queue takes, as the time in which the throttle lets its segments be read once. */
    private static final List<Double> QUEUE_LIMITS_SECONDS = List.of(1.0, 60.0, Double.POSITIVE_INFINITY);

    /** Waits are timed by the loop's clock, so this bounds how long a correction of the wall clock goes unnoticed. */
    private static final long MAX_WAIT_MS = 600_000;

    /** How long a stop waits for a step on a disk that may never answer. */
    private static final long CLOSE_PATIENCE_MS = 1_000;

    /** Logs of one size that are due, longest waiting first, and the pass of the one whose turn it is. */
    private static final class Queue {
        final double limitSeconds;
        final Set<Candidate> waiting = new LinkedHashSet<>();

        @Nullable
        Pass pass;

        Queue(double limitSeconds) {
            this.limitSeconds = limitSeconds;
        }
    }

    private final Loop loop;
    private final ClockDoubt clocks;
    private final CleanerMeters meters;
    private final Steps steps;
    private final Agenda<Candidate> agenda;
    private final Map<PartitionId, Candidate> candidates = new HashMap<>();
    private final List<Queue> queues = new ArrayList<>();
    private CleanerSettings settings;
    private boolean offReported;
    private boolean closing;
    private @Nullable Runnable onClosed;

    /** Starts at once, by removing the scratch files of an earlier run. */
    public Cleaner(Loop loop, Disk disk, CleanableStore store, CleanerSettings settings, MeterRegistry registry) {
        this.loop = loop;
        this.clocks = new ClockDoubt(loop);
        this.settings = settings;
        this.meters = new CleanerMeters(registry, this::waitingLogs);
        this.steps = new Steps(loop, disk, store, settings.bytesPerSecond(), meters, this::step);
        this.agenda = new Agenda<>(loop, this::look);
        QUEUE_LIMITS_SECONDS.forEach(limit -> queues.add(new Queue(limit)));
        steps.release(List.of(steps.workshop().scratch()::empty));
        store.watch(this::note);
    }

    /** The memory counts from the next pass, and all else from the next step. */
    public void configure(CleanerSettings changed) {
        if (closing || changed.equals(settings)) {
            return;
        }
        settings = changed;
        offReported = false;
        steps.setRate(changed.bytesPerSecond());
        loop.execute(this::step);
    }

    /** Abandons the passes, and runs the task once their files are gone. The store is to be closed after that. */
    public void close(Runnable whenClosed) {
        closing = true;
        var deadline = loop.schedule(CLOSE_PATIENCE_MS, this::finishClosing);
        onClosed = () -> {
            deadline.cancel();
            whenClosed.run();
        };
        agenda.clear();
        steps.setRate(Throttle.UNLIMITED);
        loop.execute(this::step);
    }

    private boolean mayClean() {
        return settings.enabled() && !closing;
    }

    private void note(CleanableLog log) {
        Candidate candidate = candidates.get(log.id());
        if (candidate != null && candidate.log().isGone()) {
            forget(candidate);
            candidate = null;
        }
        if (candidate == null && !log.isGone() && log.policy().compacts()) {
            candidate = new Candidate(log, meters);
            candidates.put(log.id(), candidate);
        }
        if (candidate != null) {
            lookWithin(0, candidate);
        }
    }

    private void forget(Candidate candidate) {
        candidates.remove(candidate.log().id(), candidate);
        queues.forEach(queue -> queue.waiting.remove(candidate));
        candidate.forget();
    }

    private void lookWithin(long delayMs, Candidate candidate) {
        if (!closing) {
            agenda.lookWithin(Math.min(delayMs, MAX_WAIT_MS), candidate);
        }
    }

    private void lookAt(long dueMs, long nowMs, Candidate candidate) {
        if (dueMs != Times.NEVER) {
            lookWithin(Math.max(1, dueMs - nowMs), candidate);
        }
    }

    private SteadyClock clockOf(Candidate candidate) {
        LogPolicy.Compaction policy = candidate.log().policy().compaction();
        return clocks.clockFor(Math.max(policy.minLagMs(), policy.tombstoneRetentionMs()));
    }

    private void look(Candidate candidate) {
        if (!candidate.compacts()) {
            if (!candidate.isInPass()) {
                forget(candidate);
            }
            return;
        }
        long wallTimeMs = loop.wallTimeMs(); // Believed as it is, since a roll removes nothing.
        lookAt(candidate.rollIfDue(wallTimeMs), wallTimeMs, candidate);
        if (candidate.isInPass()) {
            return;
        }
        long earliestMs = clockOf(candidate).earliestMs();
        Need need = candidate.need(earliestMs);
        if (!need.isDue()) {
            lookAt(need.lookAgainMs(), earliestMs, candidate);
        } else if (loop.nowMs() < candidate.restsUntilMs()) {
            lookWithin(candidate.restsUntilMs() - loop.nowMs(), candidate);
        } else if (queues.stream().noneMatch(queue -> queue.waiting.contains(candidate))) {
            queueFor(need).waiting.add(candidate);
            step();
        }
    }

    private Queue queueFor(Need need) {
        return queues.stream()
                .filter(queue -> takes(queue, need))
                .min(Comparator.comparingDouble(queue -> queue.limitSeconds))
                .orElseThrow();
    }

    private boolean takes(Queue queue, Need need) {
        return need.bytes() <= queue.limitSeconds * steps.sureBytesPerSecond();
    }

    /** Gives the next queue that has work a step. */
    private void step() {
        if (!steps.isFree()) {
            return;
        }
        reportIfOff();
        for (int tried = 0; tried < queues.size(); tried++) {
            Collections.rotate(queues, 1);
            Pass pass = passOf(queues.get(0));
            if (pass != null) {
                if (!mayClean()) {
                    pass.stop();
                }
                pass.step();
                return;
            }
        }
        finishClosing();
    }

    private int waitingLogs() {
        return queues.stream().mapToInt(queue -> queue.waiting.size()).sum();
    }

    private void reportIfOff() {
        if (!settings.enabled() && !offReported && waitingLogs() > 0) {
            offReported = true;
            LOG.warn("Logs are due for compaction, but log.cleaner.enable is false on this broker. They grow here, and"
                    + " no other replica of theirs can remove its tombstones");
        }
    }

    private @Nullable Pass passOf(Queue queue) {
        if (queue.pass != null && queue.pass.isOver()) {
            queue.pass = null;
        }
        while (queue.pass == null && mayClean() && !queue.waiting.isEmpty()) {
            Candidate next = queue.waiting.iterator().next();
            queue.waiting.remove(next);
            queue.pass = begin(next, queue);
        }
        return queue.pass;
    }

    /** Null if what queued the log no longer holds. */
    private @Nullable Pass begin(Candidate candidate, Queue queue) {
        SteadyClock clock = clockOf(candidate);
        Need need = candidate.compacts() ? candidate.need(clock.earliestMs()) : null;
        if (need == null || !need.isDue() || !takes(queue, need)) {
            lookWithin(0, candidate);
            return null;
        }
        CleanableLog log = candidate.log();
        var scope = new Scope(
                need.segments(),
                log.start(),
                log.policy(),
                TombstoneRule.of(log, clock),
                new Memory(settings.memoryBytes() / queues.size()),
                loop.random().nextLong());
        candidate.onPassBegun(loop.nowMs());
        return new Pass(log, scope, steps, meters, outcome -> {
            candidate.onPassEnded(outcome, loop.nowMs(), settings.backoffMs());
            lookWithin(0, candidate);
        });
    }

    private void finishClosing() {
        Runnable whenClosed = onClosed;
        onClosed = null;
        if (whenClosed != null) {
            whenClosed.run();
        }
    }
}
