package dev.millrace.storage.cleaner;

import dev.millrace.records.MalformedBatchException;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import dev.millrace.runtime.Worker;
import dev.millrace.storage.CleanableStore;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the cleaner's work on its worker, a short step at a time, with the rests that its throttle asks for. On the
 * loop.
 */
final class Steps {
    /** Blocks until its {@link Effort} is spent, and says whether the whole of its work is done. */
    interface Step {
        boolean take() throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Steps.class);
    private static final long IDLE_MS = 50;

    private final Loop loop;
    private final CleanableStore store;
    private final CleanerMeters meters;
    private final Runnable onFree;
    private final Worker worker;
    private final Workshop workshop;
    private Throttle throttle;
    private long appendedBytes;
    private int jobs;
    private @Nullable Timer rest;

    /** {@code onFree} runs whenever {@link #isFree} has come to hold. */
    Steps(Loop loop, Disk disk, CleanableStore store, long bytesPerSecond, CleanerMeters meters, Runnable onFree) {
        this.loop = loop;
        this.store = store;
        this.meters = meters;
        this.onFree = onFree;
        this.worker = loop.newWorker("cleaner");
        this.workshop = Workshop.of(loop, disk, store.scratchFolder());
        this.throttle = new Throttle(bytesPerSecond);
    }

    boolean isFree() {
        return jobs == 0 && rest == null;
    }

    Workshop workshop() {
        return workshop;
    }

    long roomBytes() {
        return store.roomBytes();
    }

    long sureBytesPerSecond() {
        return throttle.sureBytesPerSecond();
    }

    long nowMs() {
        return loop.nowMs();
    }

    /** It ends a rest that the old rate has called for. */
    void setRate(long bytesPerSecond) {
        throttle = new Throttle(bytesPerSecond);
        if (rest != null) {
            restFor(0);
        }
    }

    /** If the step leaves work to do, neither callback runs. */
    void run(Step step, Runnable onFinished, Consumer<IOException> onFailed) {
        Effort effort = workshop.effort();
        long allowedBytes = throttle.stepBytes();
        long roomBytes = store.roomBytes();
        long begunNanos = loop.nanos();
        Runnable pay = () -> {
            meters.recordStep(effort);
            throttle.onAppended(store.appendedBytes() - appendedBytes);
            appendedBytes = store.appendedBytes();
            restFor(throttle.restMs(effort.bytes(), loop.nanos() - begunNanos));
        };
        Worker.Job<Boolean> job = () -> {
            effort.begin(allowedBytes, roomBytes);
            try {
                return step.take();
            } catch (MalformedBatchException e) {
                throw new IOException(e.getMessage(), e);
            }
        };
        submit(
                job,
                finished -> {
                    pay.run();
                    if (finished) {
                        onFinished.run();
                    }
                },
                failure -> {
                    pay.run();
                    onFailed.accept(failure);
                });
    }

    /** A step that only lets time pass. */
    void idle() {
        restFor(IDLE_MS);
    }

    /** A failure here only leaves files behind, until the next start. */
    void release(List<? extends Closeable> files) {
        submit(
                () -> {
                    Closeables.closeAll(files);
                    return true;
                },
                released -> {},
                failure -> LOG.warn("The cleaner cannot remove its scratch files: {}", failure.toString()));
    }

    private void submit(Worker.Job<Boolean> job, Consumer<Boolean> onDone, Consumer<IOException> onFailure) {
        jobs++;
        worker.submit(
                job, done -> endJob(() -> onDone.accept(done)), failure -> endJob(() -> onFailure.accept(failure)));
    }

    private void endJob(Runnable callback) {
        callback.run();
        jobs--;
        tellIfFree();
    }

    private void restFor(long ms) {
        if (rest != null) {
            rest.cancel();
        }
        rest = loop.schedule(ms, () -> {
            rest = null;
            tellIfFree();
        });
    }

    private void tellIfFree() {
        if (isFree()) {
            onFree.run();
        }
    }
}
