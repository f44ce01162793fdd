package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.real.cluster.RunClock;

/** The pace of the bulk: a trickle, and now and then as much as the disks take, so that batches bypass the journal. */
final class Bursts implements Runnable {
    private static final long PERIOD_MS = 40_000;
    private static final long BURST_MS = 1_500;
    private static final long BURST_BYTES_PER_SECOND = 512 << 20;
    private static final double TRICKLE_PER_SECOND = 2.0 * Ledger.PARTITIONS;

    private final RunClock clock;
    private final RateLimiter trickle = RateLimiter.create(TRICKLE_PER_SECOND);
    private final RateLimiter flood = RateLimiter.create((double) BURST_BYTES_PER_SECOND / Subject.BULK_BYTES);

    Bursts(RunClock clock) {
        this.clock = clock;
    }

    /** Waits until the next record is due. */
    @Override
    public void run() {
        (clock.nowMs() % PERIOD_MS >= PERIOD_MS - BURST_MS ? flood : trickle).acquire();
    }
}
