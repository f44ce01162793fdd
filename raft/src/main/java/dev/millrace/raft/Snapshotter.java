package dev.millrace.raft;

import com.google.protobuf.ByteString;
import dev.millrace.proto.raft.Entry;
import dev.millrace.proto.raft.Membership;
import dev.millrace.proto.raft.SnapshotBody;
import dev.millrace.proto.raft.Tip;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides when a snapshot is due, and writes it on a worker of its own, so that no commit waits for it. */
final class Snapshotter {
    private static final Logger LOG = LoggerFactory.getLogger(Snapshotter.class);
    /** However small they are: each costs memory, and time at start. */
    private static final int ENTRIES_MAX = 8192;

    private final Loop loop;
    private final Worker worker;
    private final SnapshotFile file;
    private final RaftSettings settings;
    private final Consumer<Snapshot> onStored;
    private long appliedBytes;
    private long appliedEntries;
    private boolean writing;
    private boolean hurried;

    Snapshotter(Loop loop, SnapshotFile file, RaftSettings settings, Consumer<Snapshot> onStored) {
        this.loop = loop;
        this.worker = loop.newWorker("raft-snapshot");
        this.file = file;
        this.settings = settings;
        this.onStored = onStored;
    }

    void count(Entry applied) {
        appliedBytes += applied.getSerializedSize();
        appliedEntries++;
    }

    /** While the log is short of room, snapshots come sooner, since each lets it use its room again. */
    void setHurried(boolean hurried) {
        this.hurried = hurried;
    }

    boolean isDue() {
        long dueBytes = Math.min(settings.snapshotAfterBytes(), hurried ? settings.reserveBytes() / 4 : Long.MAX_VALUE);
        return !writing && (appliedBytes >= dueBytes || appliedEntries >= ENTRIES_MAX);
    }

    void take(Tip tip, Membership membership, Iterable<ByteString> chunks) {
        writing = true;
        appliedBytes = 0;
        appliedEntries = 0;
        SnapshotBody.Builder body = SnapshotBody.newBuilder().setTip(tip).setMembership(membership);
        worker.submit(
                () -> store(Snapshot.encode(body.addAllChunks(chunks).build())),
                stored -> {
                    writing = false;
                    stored.ifPresent(onStored);
                },
                loop::fail);
    }

    /** Has the stored snapshot checked and mended, and then runs the task. */
    void scrub(Runnable onDone) {
        worker.submit(file::scrub, hasReserve -> onDone.run(), loop::fail);
    }

    /** Runs the task once no snapshot is being written. */
    void drain(Runnable onDrained) {
        worker.submit(() -> true, done -> onDrained.run(), loop::fail);
    }

    /** On the worker. Without room for the snapshot, the old one and the log stay. */
    private Optional<Snapshot> store(Snapshot snapshot) throws IOException {
        try {
            file.store(snapshot);
        } catch (NoRoom e) {
            LOG.warn("Node {} puts off a snapshot: {}", settings.nodeId(), e.getMessage());
            return Optional.empty();
        }
        LOG.info(
                "Node {} has a snapshot to {}, of {} bytes",
                settings.nodeId(),
                snapshot.end(),
                snapshot.bytes().size());
        return Optional.of(snapshot);
    }
}
