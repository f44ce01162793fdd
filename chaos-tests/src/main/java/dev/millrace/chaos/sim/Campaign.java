package dev.millrace.chaos.sim;

import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

/** Runs a range of seeds on several threads, goes on after failures, and adds up what happened. Safe for any thread. */
final class Campaign {
    private final long end;
    private final Set<Fault> faults;
    private final BiConsumer<Long, AssertionError> onFailure;
    private final AtomicLong nextSeed;
    private final Tally tally = new Tally();
    private final Set<Long> failed = new TreeSet<>();
    private long done;
    private long digest;

    Campaign(long firstSeed, long count, Set<Fault> faults, BiConsumer<Long, AssertionError> onFailure) {
        this.nextSeed = new AtomicLong(firstSeed);
        this.end = firstSeed + count;
        this.faults = faults;
        this.onFailure = onFailure;
    }

    /** Runs seeds until none is left. */
    void work() {
        for (long seed = nextSeed.getAndIncrement(); seed < end; seed = nextSeed.getAndIncrement()) {
            try {
                passed(ChaosRun.of(seed, faults));
            } catch (AssertionError e) {
                failed(seed, e);
            }
        }
    }

    private synchronized void passed(ChaosRun run) {
        done++;
        digest += run.digest();
        tally.addAll(run.tally());
    }

    private synchronized void failed(long seed, AssertionError error) {
        done++;
        failed.add(seed);
        onFailure.accept(seed, error);
    }

    synchronized long done() {
        return done;
    }

    synchronized List<Long> failedSeeds() {
        return List.copyOf(failed);
    }

    /** Of the seeds that passed, in whatever order. */
    synchronized long digest() {
        return digest;
    }

    /** Of the seeds that passed. Read it once the work is over. */
    Tally tally() {
        return tally;
    }
}
