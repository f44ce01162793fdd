package dev.millrace.chaos.real.load;

import dev.millrace.chaos.report.Findings;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A consumer that follows the end of each partition. For the audit, a new one reads everything from the start. */
final class LiveReads implements Workload {
    private final String name;
    private final Supplier<Reader> newReader;
    private final Ledger ledger;
    private final Findings findings;
    private final Progress progress;
    private Repeater repeater;
    private @Nullable List<Long> endOffsets;
    private volatile boolean audited;

    LiveReads(String name, Supplier<Reader> newReader, Ledger ledger, Findings findings) {
        this.name = name;
        this.newReader = newReader;
        this.ledger = ledger;
        this.findings = findings;
        Reading reading = new Reading(name, newReader.get(), ledger);
        this.progress = reading.progress();
        this.repeater = new Repeater(name, findings, reading::poll, reading::close);
        repeater.start();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public BooleanSupplier progressFromNow() {
        return progress.fromNow();
    }

    @Override
    public BooleanSupplier drain() {
        return repeater.stop();
    }

    @Override
    public BooleanSupplier audit() {
        String auditor = name + " (last read)";
        Reading reading = new Reading(auditor, newReader.get(), ledger);
        repeater = new Repeater(auditor, findings, () -> readTowardsEnd(reading), reading::close);
        repeater.start();
        return () -> audited;
    }

    @Override
    public void close() {
        repeater.stopAndWait();
    }

    private void readTowardsEnd(Reading reading) {
        if (endOffsets == null) {
            endOffsets = reading.endOffsets();
        }
        reading.poll();
        if (!audited && reading.hasReached(endOffsets)) {
            reading.reachedEnd();
            audited = true;
        }
    }
}
