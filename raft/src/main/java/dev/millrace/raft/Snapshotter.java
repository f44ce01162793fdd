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
    /** However small they are: an entry that is synced alone takes a block of the file. */
    private static final int ENTRIES_MAX = 8192;

    private final Loop loop;
    private final Worker worker;
    private final RaftFolder folder;
    private final RaftSettings settings;
    private final Consumer<Snapshot> onStored;
    private long appliedBytes;
    private long appliedEntries;
    private boolean writing;

    Snapshotter(Loop loop, RaftFolder folder, RaftSettings settings, Consumer<Snapshot> onStored) {
        this.loop = loop;
        this.worker = loop.newWorker("raft-snapshot");
        this.folder = folder;
        this.settings = settings;
        this.onStored = onStored;
    }

    void count(Entry applied) {
        appliedBytes += applied.getSerializedSize();
        appliedEntries++;
    }

    boolean isDue() {
        return !writing && (appliedBytes >= settings.snapshotAfterBytes() || appliedEntries >= ENTRIES_MAX);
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

    /** Runs the task once no snapshot is being written. */
    void drain(Runnable onDrained) {
        worker.submit(() -> true, done -> onDrained.run(), loop::fail);
    }

    /** On the worker. A disk without room for the snapshot and the new log file keeps the old ones. */
    private Optional<Snapshot> store(Snapshot snapshot) throws IOException {
        int bytes = snapshot.bytes().size();
        if (folder.usableBytes() < bytes + 4L * RaftStore.reserveBytes(settings)) {
            LOG.warn("Node {} puts off a snapshot of {} bytes: the disk is full", settings.nodeId(), bytes);
            return Optional.empty();
        }
        folder.writeSnapshot(snapshot);
        LOG.info("Node {} has a snapshot to {}, of {} bytes", settings.nodeId(), snapshot.end(), bytes);
        return Optional.of(snapshot);
    }
}
