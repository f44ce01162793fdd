package dev.millrace.raft;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * The latest snapshot, in two copies. Two workers share it: one stores this node's own snapshots, and the log's stores
 * those from the leader.
 */
final class SnapshotFile {
    private final MirroredFile file;
    /** Read without the lock, so that no commit waits for a snapshot. */
    private volatile long end;

    SnapshotFile(MirroredFile file) {
        this.file = file;
    }

    /** The end of the stored snapshot, or 0. */
    long end() {
        return end;
    }

    /** The later of the whole copies. It is not durable until it has been given to {@link #store}. */
    synchronized Optional<Snapshot> recover() throws IOException {
        List<byte[]> copies = file.readCopies();
        List<Optional<Snapshot>> found = List.of(decode(copies.get(0)), decode(copies.get(1)));
        int source = endOf(found.get(1)) > endOf(found.get(0)) ? 1 : 0;
        Optional<Snapshot> latest = found.get(source);
        if (latest.isPresent()) {
            file.adopt(latest.get().bytes(), source);
        }
        end = endOf(latest);
        return latest;
    }

    /** On return this snapshot, or a later one, is durable. */
    synchronized void store(Snapshot snapshot) throws IOException {
        file.settle();
        if (snapshot.end() > end) {
            file.replace(snapshot.bytes());
            end = snapshot.end();
            file.reserveAfter(file.size());
        }
    }

    /** Mends a damaged copy, and sets room aside for a larger snapshot. Returns whether there is such room. */
    synchronized boolean scrub() throws IOException {
        file.scrub();
        return file.reserveAfter(file.size());
    }

    private static Optional<Snapshot> decode(byte[] copy) throws IOException {
        try {
            return Optional.of(Snapshot.decode(copy));
        } catch (Snapshot.Damaged e) {
            return Optional.empty();
        }
    }

    private static long endOf(Optional<Snapshot> snapshot) {
        return snapshot.map(Snapshot::end).orElse(0L);
    }
}
