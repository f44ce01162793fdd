package dev.millrace.raft;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the store on its worker, and has the files checked from time to time. A write that finds no room waits for it.
 * Any other failure stops the node, since after a failed sync nothing is known of what the disk holds.
 */
final class LogWriter {
    private static final Logger LOG = LoggerFactory.getLogger(LogWriter.class);
    /** Between two checks of the files, and between two complaints of a full disk. */
    static final int SCRUB_ELECTION_TIMEOUTS = 60;

    private final Loop loop;
    private final Worker worker;
    private final RaftStore store;
    private final Snapshotter snapshotter;
    private final RaftSettings settings;
    private final long periodMs;
    private long nextComplaintMs = Long.MIN_VALUE;
    private boolean settled;
    private boolean waiting;
    private boolean closed;

    LogWriter(Loop loop, RaftStore store, Snapshotter snapshotter, RaftSettings settings) {
        this.loop = loop;
        this.worker = loop.newWorker("raft-log");
        this.store = store;
        this.snapshotter = snapshotter;
        this.settings = settings;
        this.periodMs = SCRUB_ELECTION_TIMEOUTS * settings.electionTimeoutMs();
    }

    /** Makes what was recovered durable, if there is room. Blocks the loop. */
    void settleNow() throws IOException {
        try {
            store.flush();
            settled = true;
        } catch (NoRoom e) {
            startWaiting(e);
        }
    }

    /** Runs the task once what was recovered is durable. */
    void start(Runnable onSettled) {
        if (settled) {
            loop.execute(onSettled);
        } else {
            flush(store::flush, onSettled);
        }
        snapshotter.scrub(this::scrubLater);
    }

    /** Runs the task once the write is durable. One at a time. */
    void write(Write write, Runnable onDurable) {
        flush(
                () -> {
                    store.stage(write);
                    return store.flush();
                },
                onDurable);
    }

    /** Runs the task once the worker is idle. A write that waits for room is given up. */
    void close(Runnable onClosed) {
        closed = true;
        worker.submit(() -> true, done -> onClosed.run(), loop::fail);
    }

    private void flush(Worker.Job<Boolean> job, Runnable onDurable) {
        if (closed) {
            return;
        }
        worker.submit(
                job,
                hasReserve -> {
                    stopWaiting();
                    snapshotter.setHurried(!hasReserve);
                    onDurable.run();
                },
                failure -> {
                    if (failure instanceof NoRoom noRoom) {
                        startWaiting(noRoom);
                        loop.schedule(settings.heartbeatMs(), () -> flush(store::flush, onDurable));
                    } else {
                        loop.fail(failure);
                    }
                });
    }

    private void startWaiting(NoRoom cause) {
        snapshotter.setHurried(true);
        if (loop.nowMs() >= nextComplaintMs) {
            nextComplaintMs = loop.nowMs() + periodMs;
            waiting = true;
            LOG.error(
                    "Node {} cannot write its metadata log, and waits until it can: {}",
                    settings.nodeId(),
                    cause.getMessage());
        }
    }

    private void stopWaiting() {
        if (waiting) {
            waiting = false;
            LOG.info("Node {} writes its metadata log again", settings.nodeId());
        }
    }

    private void scrubLater() {
        loop.schedule(periodMs, () -> {
            if (!closed) {
                worker.submit(this::scrubLog, done -> scrubSnapshot(), loop::fail);
            }
        });
    }

    private boolean scrubLog() throws IOException {
        store.scrub();
        return true;
    }

    private void scrubSnapshot() {
        if (!closed) {
            snapshotter.scrub(this::scrubLater);
        }
    }
}
