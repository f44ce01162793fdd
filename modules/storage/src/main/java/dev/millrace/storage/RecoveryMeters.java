package dev.millrace.storage;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;

/** What recovery shows on {@code /metrics}. */
record RecoveryMeters(Counter replayedFrames, Counter healedFiles, Counter lostLogs, Counter lostStores) {
    static RecoveryMeters in(MeterRegistry registry) {
        return new RecoveryMeters(
                counter("frames", "Journal frames replayed at the start", registry),
                counter("healed", "Files of which a damaged copy was restored from the other", registry),
                counter("lost.logs", "Logs that damage to the journal may have robbed of records", registry),
                counter("lost.stores", "Stores moved to quarantine for want of a checkpoint or manifest", registry));
    }

    private static Counter counter(String name, String description, MeterRegistry registry) {
        return Counter.builder("millrace.storage.recovery." + name)
                .description(description)
                .register(registry);
    }
}
