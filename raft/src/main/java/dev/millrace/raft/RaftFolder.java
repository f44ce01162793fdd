package dev.millrace.raft;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The names in Raft's folder, and how a file gets its name. It has no state, so any worker may use it. */
final class RaftFolder {
    private static final String SNAPSHOT_PREFIX = "snapshot-";
    private static final String DRAFT_SUFFIX = ".draft";

    /** Writes and syncs a file. */
    interface Author {
        void write(Path draft) throws IOException;
    }

    private final Disk disk;
    private final Path folder;

    RaftFolder(Disk disk, Path folder) {
        this.disk = disk;
        this.folder = folder;
    }

    /** Creates the folder or clears it of drafts, and makes the names that are left durable. */
    void prepare() throws IOException {
        disk.createFolder(folder);
        disk.syncFolder(folder.resolveSibling(""));
        for (String name : disk.list(folder)) {
            if (name.endsWith(DRAFT_SUFFIX)) {
                disk.delete(folder.resolve(name));
            }
        }
        disk.syncFolder(folder);
    }

    Path logPath() {
        return folder.resolve("log");
    }

    Path snapshotPath(long end) {
        return folder.resolve(String.format(Locale.ROOT, "%s%020d", SNAPSHOT_PREFIX, end));
    }

    /** In rising order. */
    List<Long> snapshotEnds() throws IOException {
        return disk.list(folder).stream()
                .filter(name -> name.matches(SNAPSHOT_PREFIX + "0\\d{19}"))
                .map(name -> Long.valueOf(name.substring(SNAPSHOT_PREFIX.length())))
                .toList();
    }

    long usableBytes() throws IOException {
        return disk.usableBytes(folder);
    }

    /** Creates or replaces a file, atomically and durably. */
    void publish(Path path, Author author) throws IOException {
        Path draft = path.resolveSibling(path.getFileName() + DRAFT_SUFFIX);
        author.write(draft);
        disk.rename(draft, path);
        disk.syncFolder(folder);
    }

    void writeSnapshot(Snapshot snapshot) throws IOException {
        publish(snapshotPath(snapshot.end()), draft -> {
            try (DiskFile file = disk.open(draft, Disk.Mode.WRITE)) {
                file.write(snapshot.bytes().asReadOnlyByteBuffer(), 0);
                file.sync();
            }
        });
    }

    Snapshot readSnapshot(long end) throws IOException {
        if (!disk.exists(snapshotPath(end))) {
            throw new Snapshot.Damaged("it is missing");
        }
        try (DiskFile file = disk.open(snapshotPath(end), Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(file.size()));
            file.read(bytes, 0);
            return Snapshot.decode(bytes.array());
        }
    }

    void deleteSnapshotsBelow(long end) throws IOException {
        for (long older : snapshotEnds()) {
            if (older < end) {
                disk.delete(snapshotPath(older));
            }
        }
    }

    /** Durably. */
    void deleteAllSnapshots() throws IOException {
        deleteSnapshotsBelow(Long.MAX_VALUE);
        disk.syncFolder(folder);
    }
}
