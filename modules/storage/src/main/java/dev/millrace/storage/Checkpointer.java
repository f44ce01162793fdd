package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Moves batches from the cache into segments, one checkpoint at a time, and so frees the journal and the cache. */
final class Checkpointer {
    private final Loop loop;
    private final Worker worker;
    private final Manifest manifest;
    private final SegmentWriter writer;
    private final StoreParts parts;
    private final StoreMeters meters;
    private long number;
    private boolean running;
    private boolean overdue;
    private boolean closing;
    private boolean closingCleanly;
    private @Nullable Runnable onClosed;

    Checkpointer(Manifest manifest, SegmentWriter writer, StoreParts parts, StoreMeters meters) {
        this.loop = parts.loop();
        this.worker = loop.newWorker("checkpoint");
        this.manifest = manifest;
        this.writer = writer;
        this.parts = parts;
        this.meters = meters;
        this.number = manifest.head().getNumber();
    }

    /** Blocks, so it is only for while the store opens. */
    void checkpointNow() throws IOException {
        long startNanos = loop.nanos();
        Checkpoint checkpoint = begin(false);
        write(checkpoint);
        writer.delete(checkpoint.dropped());
        release(checkpoint, startNanos);
    }

    /** Starts at half full, so that the other half can fill while the checkpoint runs. */
    void startIfDue() {
        if (running) {
            return;
        }
        Journal journal = parts.journal();
        Runnable whenClosed = onClosed;
        if (whenClosed != null) {
            onClosed = null;
            start(closingCleanly, () -> Jobs.run(loop, worker, writer::close, whenClosed));
        } else if (!closing
                && (overdue
                        || journal.isHalfFull()
                        || journal.isFull()
                        || parts.cache().isHalfFull()
                        || parts.changes().hasDeletedLogs())) {
            start(false, () -> {});
        }
    }

    /** Once every checkpoint interval. */
    void onInterval() {
        overdue = !parts.changes().isEmpty();
        Jobs.run(loop, worker, writer::closeIdle, () -> {});
        startIfDue();
    }

    /** Ends with a checkpoint that says whether the stop is clean. */
    void close(boolean clean, Runnable whenClosed) {
        closingCleanly = clean;
        closing = true;
        onClosed = whenClosed;
        startIfDue();
    }

    private void start(boolean stoppedCleanly, Runnable onFinished) {
        running = true;
        overdue = false;
        long startNanos = loop.nanos();
        Checkpoint checkpoint = begin(stoppedCleanly);
        Jobs.run(loop, worker, () -> write(checkpoint), () -> {
            running = false;
            deleteAfterReads(checkpoint.dropped(), onFinished);
            release(checkpoint, startNanos);
            startIfDue();
        });
    }

    private Checkpoint begin(boolean stoppedCleanly) {
        CheckpointHead head = CheckpointHead.newBuilder()
                .setNumber(++number)
                .setJournal(parts.journal().cut())
                .setStoppedCleanly(stoppedCleanly)
                .build();
        return parts.changes().drainInto(head, parts.cache().level());
    }

    private void write(Checkpoint checkpoint) throws IOException {
        writer.writeAndSync(checkpoint.writes());
        manifest.commit(checkpoint.head(), checkpoint.changes());
        writer.index(checkpoint.writes());
    }

    private void release(Checkpoint checkpoint, long startNanos) {
        meters.recordCheckpoint(checkpoint.segmentBytes(), loop.nanos() - startNanos);
        parts.cache().markStored(checkpoint.cacheLevel());
        parts.journal().onCheckpointed(checkpoint.head().getJournal());
    }

    /** Reads that were asked for before the segments were dropped still use their files. */
    private void deleteAfterReads(List<Segment> dropped, Runnable onDeleted) {
        if (dropped.isEmpty() && !closing) {
            onDeleted.run();
        } else {
            parts.reads().afterPending(() -> Jobs.run(loop, worker, () -> writer.delete(dropped), onDeleted));
        }
    }
}
