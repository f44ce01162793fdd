package dev.millrace.chaos.real.load;

import com.google.common.util.concurrent.RateLimiter;
import dev.millrace.chaos.report.Findings;
import java.util.function.BooleanSupplier;

/** A consumer that reads old records at a bounded rate, and starts again from offset 0 whenever it has caught up. */
final class ColdReads implements Workload {
    private final String name;
    private final Reading reading;
    private final RateLimiter pace;
    private final Repeater repeater;
    private BooleanSupplier hasCaughtUp;
    private volatile long polledCount;

    ColdReads(String name, Reader reader, double perSecond, Ledger ledger, Findings findings) {
        this.name = name;
        this.reading = new Reading(name, reader, ledger);
        this.pace = RateLimiter.create(perSecond);
        this.hasCaughtUp = reading.progress().fromNow();
        this.repeater = new Repeater(name, findings, this::readOn, reading::close);
        repeater.start();
    }

    @Override
    public String name() {
        return name;
    }

    /** Any record will do: what it has fetched ahead may be of few partitions. */
    @Override
    public BooleanSupplier progressFromNow() {
        long before = polledCount;
        return () -> polledCount > before;
    }

    @Override
    public BooleanSupplier drain() {
        return repeater.stop();
    }

    @Override
    public void close() {
        repeater.stopAndWait();
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
    private void readOn() {
        int count = reading.poll();
        polledCount += count;
        pace.acquire(Math.max(1, count));
        if (hasCaughtUp.getAsBoolean()) {
            for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
                reading.seek(partition, 0);
            }
            hasCaughtUp = reading.progress().fromNow();
        }
    }
}
