package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import io.micrometer.core.instrument.MeterRegistry;

/** What is known to be damaged in a store's segments, and the means to mend it. On the loop. */
public final class StoredDamage {
    StoredDamage(StoreParts parts, LogTable logs, Disk disk, MeterRegistry meters) {}

    /** Once the store is recovered. */
    void start() {}

    /** When the store closes or goes offline: no file is touched afterwards. */
    void close() {}
}
