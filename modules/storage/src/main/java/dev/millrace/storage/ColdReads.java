package dev.millrace.storage;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.MalformedBatchException;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs reads of segments on a worker of their own, so that they hold up neither the loop nor any write; and checks of
 * segments on another, so that they hold up no read.
 */
final class ColdReads {
    interface Check {
        Inspection run(SegmentReader reader) throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(ColdReads.class);

    /** Clients retry a failed read for as long as they live. */
    private static final long WARNING_INTERVAL_MS = 60_000;

    private final Loop loop;
    private final Worker worker;
    private final Worker checker;
    private final SegmentReader workerReader;
    private final SegmentReader checkerReader;
    private final SegmentReader loopReader;
    private final SegmentReader cleanerReader;
    private long submittedJobs;
    private long finishedJobs;
    private long quietUntilMs = Long.MIN_VALUE;

    ColdReads(Loop loop, Worker worker, Disk disk, Sizes sizes) {
        this.loop = loop;
        this.worker = worker;
        this.workerReader = new SegmentReader(disk, sizes.transferBytes());
        this.checker = loop.newWorker("scrub");
        this.checkerReader = new SegmentReader(disk, sizes.transferBytes());
        this.cleanerReader = new SegmentReader(disk, sizes.transferBytes());
        this.loopReader = new SegmentReader(disk, Sizes.wholeBlocks(2 * sizes.indexIntervalBytes()));
    }

    /** For use inside a job given to {@link #submit}. */
    SegmentReader workerReader() {
        return workerReader;
    }

    /** For the one read that cannot wait: finding where to truncate below the cache. */
    SegmentReader loopReader() {
        return loopReader;
    }

    /** For the cleaner's worker. */
    SegmentReader cleanerReader() {
        return cleanerReader;
    }

    <T> void submit(Worker.Job<T> job, Consumer<T> onDone, Consumer<IOException> onFailure) {
        submittedJobs++;
        worker.submit(
                () -> {
                    try {
                        return job.run();
                    } catch (MalformedBatchException e) {
                        throw new IOException(e.getMessage(), e);
                    }
                },
                value -> {
                    finishedJobs++;
                    onDone.accept(value);
                },
                cause -> {
                    finishedJobs++;
                    onFailure.accept(cause);
                });
    }

    boolean isReading() {
        return submittedJobs > finishedJobs;
    }

    /** Rises while reads are being done, also within a long one. */
    long progress() {
        return finishedJobs + workerReader.finishedReads();
    }

    /** For the files that repairs write: their folders stay until its jobs are over. */
    Worker checker() {
        return checker;
    }

    void check(Check check, Consumer<Inspection> onDone, Consumer<IOException> onFailure) {
        checker.submit(() -> check.run(checkerReader), onDone, onFailure);
    }

    /** Runs the task when the reads and checks submitted so far are over. */
    void afterPending(Runnable task) {
        Jobs.attempt(worker, () -> {}, () -> Jobs.attempt(checker, () -> {}, task));
    }

    /** What a reader is told. Damage has its own log lines. */
    Failure failure(PartitionId log, IOException cause) {
        var failure = new Failure(ErrorCode.STORAGE_ERROR, "Cannot read log " + log + ": " + cause.getMessage());
        if (!(cause instanceof Flaw) && loop.nowMs() >= quietUntilMs) {
            quietUntilMs = loop.nowMs() + WARNING_INTERVAL_MS;
            LOG.error("{}", failure.message());
        }
        return failure;
    }
}
