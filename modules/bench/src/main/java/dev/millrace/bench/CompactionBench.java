package dev.millrace.bench;

import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogPolicy;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.Cleaner;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Times the compaction of one log. The store is in this process, so that this process's heap is what bounds it. */
public final class CompactionBench {
    /** The cleaner read and wrote {@code movedBytes}, scratch files included. */
    public record Report(Duration took, long bytesBefore, long bytesAfter, long movedBytes) {}

    private static final PartitionId PARTITION = new PartitionId(new UUID(1, 1), 0);
    private static final int BATCH_BYTES = 16 << 10;
    private static final int TRANSFER_BYTES = 4 << 20;

    /** Any dirt calls for a pass, and any age for a roll. */
    private static final LogPolicy COMPACT_AT_ONCE = LogPolicy.keepingAll(StoreSettings.DEFAULTS.segmentBytes())
            .withCompaction(new LogPolicy.Compaction(true, 0, 0, 1, Long.MAX_VALUE));

    private final CompactionPlan plan;
    private final CleanerSettings settings;
    private final Consumer<String> progress;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /** {@code progress} hears lines for people. */
    public CompactionBench(CompactionPlan plan, CleanerSettings settings, Consumer<String> progress) {
        this.plan = plan;
        this.settings = settings;
        this.progress = progress;
    }

    /**
     * Blocks until it is done, and leaves its files in the folder.
     *
     * @throws BenchFailure if the log does not hold exactly each key's last record afterwards
     * @throws CancellationException after {@link #stop}
     */
    public Report run(Path folder) throws IOException {
        try (var node = new LocalStore(folder, stopped)) {
            Log log = node.await(done -> done.accept(node.store().log(PARTITION)));
            progress.accept("Writing to " + folder + ", which is deleted at the end.");
            write(node, log);
            long bytesBefore = node.await(done -> done.accept(log.sizeBytes()));
            progress.accept("Compacting.");
            Duration took = compact(node, log, bytesBefore);
            progress.accept("Checking.");
            check(node, log);
            long bytesAfter = node.await(done -> done.accept(log.sizeBytes()));
            return new Report(took, bytesBefore, bytesAfter, node.meter("millrace.cleaner.io"));
        }
    }

    /** From any thread. */
    public void stop() {
        stopped.complete(null);
    }

    private void write(LocalStore node, Log log) throws IOException {
        for (long offset = 0; offset < plan.records(); ) {
            var batches = new ArrayList<Batch>();
            for (int built = 0; built < TRANSFER_BYTES && offset < plan.records(); ) {
                BatchBuilder records = recordsFrom(offset);
                Batch batch = records.build(plan.codec());
                batch.place(offset, 0);
                batches.add(batch);
                built += records.sizeBytes();
                offset = batch.endOffset();
            }
            node.commit(log, batches);
        }
    }

    private BatchBuilder recordsFrom(long baseOffset) {
        var records = new BatchBuilder(2 * BATCH_BYTES);
        var random = new SplittableRandom(baseOffset);
        var key = new byte[plan.keyBytes()];
        var value = new byte[plan.valueBytes()];
        long timestamp = System.currentTimeMillis();
        for (long offset = baseOffset; offset < plan.records() && records.sizeBytes() < BATCH_BYTES; offset++) {
            plan.keyAt(offset, key);
            random.nextBytes(value);
            ByteBuffer.wrap(value).putLong(offset);
            records.append(timestamp, key, value);
        }
        return records;
    }

    /** The cleaner starts switched off, in which state it only seals the log, so that one pass covers all of it. */
    private Duration compact(LocalStore node, Log log, long bytes) throws IOException {
        Cleaner cleaner = node.await(done -> {
            log.setPolicy(COMPACT_AT_ONCE);
            done.accept(node.startCleaner(new CleanerSettings(false, 1, 1, 0)));
        });
        node.awaitUntil(() -> node.meter("millrace.cleaner.dirty") == bytes);
        long begunNanos = System.nanoTime();
        node.run(() -> cleaner.configure(settings));
        node.awaitUntil(() -> log.cleanedEnd() == log.end() || node.meter("millrace.cleaner.logs.failing") > 0);
        if (node.meter("millrace.cleaner.logs.failing") > 0) {
            throw new IOException("The compaction failed, for the reason that was logged");
        }
        return Duration.ofNanos(System.nanoTime() - begunNanos);
    }

    private void check(LocalStore node, Log log) throws IOException {
        var check = new SurvivorCheck(plan);
        for (long offset = 0; offset < plan.records(); ) {
            offset = node.read(log, offset, TRANSFER_BYTES, check::accept);
        }
        check.finish();
    }
}
