package dev.millrace.storage;

import dev.millrace.proto.DiskHealth;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Locale;

/** What a store shows on {@code /metrics}. */
final class StoreMeters {
    private final Timer syncTime;
    private final Counter journalBytes;
    private final Timer checkpointTime;
    private final Counter segmentBytes;

    StoreMeters(MeterRegistry registry, SlabCache cache, Bypass bypass) {
        syncTime = Timer.builder("millrace.storage.sync")
                .description("Synced writes to the journal")
                .register(registry);
        checkpointTime = Timer.builder("millrace.storage.checkpoint")
                .description("Checkpoints, from start to commit")
                .register(registry);
        journalBytes = writtenTo("journal", registry);
        segmentBytes = writtenTo("segments", registry);
        Gauge.builder("millrace.storage.congested", bypass, each -> each.isCongested() ? 1 : 0)
                .description("1 while the disk is the limit, and large batches skip the journal")
                .register(registry);
        Gauge.builder("millrace.storage.cache", cache, SlabCache::heldBytes)
                .description("Memory that the tail cache holds")
                .baseUnit("bytes")
                .register(registry);
    }

    static void showHealth(MeterRegistry registry, FolderHealth health, FreeSpace space) {
        for (DiskHealth state : DiskHealth.values()) {
            Gauge.builder("millrace.storage.health", health, folder -> folder.current() == state ? 1 : 0)
                    .description("1 for the state that the data folder is in")
                    .tag("state", state.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        Gauge.builder("millrace.storage.free", space, FreeSpace::usableBytes)
                .description("Free on the data folder's volume")
                .baseUnit("bytes")
                .register(registry);
    }

    void recordSync(int bytes, long nanos) {
        syncTime.record(Duration.ofNanos(nanos));
        journalBytes.increment(bytes);
    }

    void recordCheckpoint(long bytes, long nanos) {
        checkpointTime.record(Duration.ofNanos(nanos));
        segmentBytes.increment((double) bytes);
    }

    private static Counter writtenTo(String files, MeterRegistry registry) {
        return Counter.builder("millrace.storage.written")
                .description("Bytes written to disk")
                .baseUnit("bytes")
                .tag("to", files)
                .register(registry);
    }
}
