package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves batches from the cache into segments, one checkpoint at a time, and so frees the journal and the cache. A
 * checkpoint that finds no room frees nothing, and becomes part of the next. So does one with a segment that cannot
 * grow, whose log then goes on in a new file.
 */
final class Checkpointer {
    private record Outcome(boolean committed, FreeSpace.Reading reading) {}

    /** Hurried checkpoints rest this many times as long as the last one took, so that they leave the disk to others. */
    private static final int REST_FACTOR = 4;

    private static final long REST_MAX_NANOS = 5_000_000_000L;

    private final Loop loop;
    private final Worker worker;
    private final CheckpointFiles files;
    private final StoreParts parts;
    private final LogTable logs;
    private final FreeSpace space;
    private final StoreMeters meters;
    private long restedAtNanos;
    private @Nullable Checkpoint unfinished;
    private boolean running;
    private boolean measuring;
    private boolean overdue;
    private boolean closing;
    private boolean closingCleanly;
    private boolean halted;
    private @Nullable Runnable onClosed;

    /** {@code number} is that of the last checkpoint. */
    Checkpointer(long number, StoreParts parts, LogTable logs, StoreMeters meters) {
        this.loop = parts.loop();
        this.worker = parts.checkpointWorker();
        this.files = parts.checkpointFiles();
        this.parts = parts;
        this.logs = logs;
        this.space = parts.space();
        this.meters = meters;
        this.restedAtNanos = loop.nanos();
        parts.changes().onCommitted(number);
    }

    /** Blocks, so it is only for while the store opens. False if there was no room. */
    boolean checkpointNow() throws IOException {
        long startNanos = loop.nanos();
        Checkpoint checkpoint = begin(false);
        boolean committed;
        try {
            committed = files.commit(checkpoint);
        } catch (CannotGrowException e) {
            replan(checkpoint, e.segments());
            return checkpointNow();
        }
        disposal(checkpoint, committed).run();
        end(checkpoint, new Outcome(committed, files.measure()), startNanos);
        if (committed) {
            space.onRead(files.refillAndMeasure(parts.sizes().reserveBytes()));
        }
        return committed;
    }

    boolean isRunning() {
        return running;
    }

    void startIfDue() {
        if (running || halted) {
            return;
        }
        Runnable whenClosed = onClosed;
        if (whenClosed != null) {
            onClosed = null;
            start(closingCleanly, () -> run(files::close, whenClosed));
        } else if (!closing && (overdue || parts.changes().hasDeletedLogs() || (unfinished == null && isPressed()))) {
            start(false, () -> {});
        }
    }

    /** Once every checkpoint interval. */
    void onInterval() {
        overdue = unfinished != null || !parts.changes().isEmpty();
        run(files::closeIdle, () -> {});
        startIfDue();
    }

    /** A few times a second. */
    void onLook() {
        if (!running && parts.changes().isHurried() && loop.nanos() - restedAtNanos >= 0) {
            overdue = true;
            startIfDue();
        }
        measure();
    }

    /** Takes a new reading of the free space. If that has moved, a checkpoint that found no room is tried again. */
    private void measure() {
        if (running || measuring) {
            return;
        }
        measuring = true;
        long leaveBytes = space.isBlocked()
                ? Long.MAX_VALUE
                : space.owedBytes() + parts.sizes().reserveBytes();
        worker.submit(() -> files.refillAndMeasure(leaveBytes), this::onMeasured, parts.onSyncFailed());
    }

    /** Ends with a checkpoint that says whether the stop is clean. If that finds no room, the stop is not. */
    void close(boolean clean, Runnable whenClosed) {
        closingCleanly = clean;
        closing = true;
        onClosed = whenClosed;
        startIfDue();
    }

    /** The folder has failed: no checkpoint starts any more. */
    void halt() {
        halted = true;
    }

    /** Closes the files of a folder that has failed. */
    void abandon(Runnable whenClosed) {
        halt();
        Jobs.attempt(worker, files::close, whenClosed);
    }

    /** Batches wait for it; or something is half full, so that the other half can fill while the checkpoint runs. */
    private boolean isPressed() {
        Journal journal = parts.journal();
        return parts.changes().hasBypassedBatches()
                || journal.isHalfFull()
                || journal.isFull()
                || parts.cache().isHalfFull()
                || space.isTight();
    }

    private void onMeasured(FreeSpace.Reading reading) {
        measuring = false;
        overdue |= unfinished != null && reading.usableBytes() != space.usableBytes();
        space.onRead(reading);
        startIfDue();
    }

    private void start(boolean stoppedCleanly, Runnable onFinished) {
        running = true;
        overdue = false;
        long startNanos = loop.nanos();
        Checkpoint checkpoint = begin(stoppedCleanly);
        worker.submit(
                () -> new Outcome(files.commit(checkpoint), files.measure()),
                outcome -> {
                    running = false;
                    deleteAfterReads(checkpoint, outcome.committed(), onFinished);
                    end(checkpoint, outcome, startNanos);
                    startIfDue();
                },
                failure -> {
                    if (failure instanceof CannotGrowException stuck && !halted) {
                        replan(checkpoint, stuck.segments());
                        start(stoppedCleanly, onFinished);
                    } else {
                        parts.onSyncFailed().accept(failure);
                    }
                });
    }

    private void replan(Checkpoint checkpoint, List<Segment> stuck) {
        unfinished = checkpoint.withoutGrowthOf(stuck);
        logs.endSegmentsAt(stuck);
    }

    private Checkpoint begin(boolean stoppedCleanly) {
        space.onCheckpointBegun();
        CheckpointHead head = CheckpointHead.newBuilder()
                .setNumber(parts.changes().nextNumber())
                .setJournal(parts.journal().cut())
                .setStoppedCleanly(stoppedCleanly)
                .build();
        Checkpoint checkpoint = parts.changes().drainInto(head, parts.cache().level());
        return unfinished == null ? checkpoint : unfinished.followedBy(checkpoint);
    }

    private void end(Checkpoint checkpoint, Outcome outcome, long startNanos) {
        space.onCheckpointEnded(outcome.committed(), outcome.reading());
        unfinished = outcome.committed() ? null : checkpoint;
        long nowNanos = loop.nanos();
        restedAtNanos = nowNanos + Math.min(REST_MAX_NANOS, REST_FACTOR * (nowNanos - startNanos));
        if (outcome.committed()) {
            long bytes = checkpoint.segmentBytes();
            meters.recordCheckpoint(bytes, nowNanos - startNanos);
            parts.bypass().onCheckpoint(bytes, checkpoint.writes().size(), nowNanos - startNanos, nowNanos);
            parts.changes().onCommitted(checkpoint.head().getNumber());
            parts.cache().markStored(checkpoint.cacheLevel());
            parts.journal().onCheckpointed(checkpoint.head().getJournal());
            parts.changes().takeCommitted().forEach(loop::execute);
        }
    }

    /** The job that removes files after the checkpoint. Without a commit, those are its {@link Removals}. */
    private Jobs.Action disposal(Checkpoint checkpoint, boolean committed) {
        if (committed) {
            return () -> files.delete(checkpoint.dropped());
        }
        CheckpointHead head = checkpoint.head();
        if (parts.journal().durableSequence() + 1 >= head.getJournal().getSequence()) {
            return () -> files.delete(new Removals(checkpoint, true, parts.folder()).all());
        }
        return () -> files.nameAndDelete(new Removals(checkpoint, false, parts.folder()), head.getNumber());
    }

    /** Reads that were asked for before the segments were dropped still use their files. */
    private void deleteAfterReads(Checkpoint checkpoint, boolean committed, Runnable onDeleted) {
        if (checkpoint.dropped().isEmpty() && !closing) {
            onDeleted.run();
        } else {
            Jobs.Action disposal = disposal(checkpoint, committed);
            parts.reads().afterPending(() -> run(disposal, onDeleted));
        }
    }

    private void run(Jobs.Action action, Runnable onDone) {
        if (!halted) {
            Jobs.run(worker, action, onDone, parts.onSyncFailed());
        }
    }
}
