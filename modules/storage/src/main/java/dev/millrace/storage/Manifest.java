package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.ManifestChanges;
import dev.millrace.proto.storage.ManifestExtent;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.runtime.CheckedFile;
import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The state of every log as of the last checkpoint. A checkpoint appends the logs that changed to the manifest's files,
 * and commits by replacing the small head that says how much of them counts: so any flaw in that part is damage, never
 * a torn write. Calls block.
 */
final class Manifest {
    private static final int HEAD_MAGIC = 0x4D524350; // "MRCP"
    private static final int HEAD_VERSION = 1;

    private final Disk disk;
    private final Path folder;
    private final int slackBytes;
    private final Runnable onHealed;
    private final CheckedFile headFile;
    private final ManifestFiles files;
    private CheckpointHead head = CheckpointHead.getDefaultInstance();

    /** Of use after {@link #open} or {@link #create}. */
    Manifest(Disk disk, Path folder, int slackBytes, Runnable onHealed) {
        this.disk = disk;
        this.folder = folder;
        this.slackBytes = slackBytes;
        this.onHealed = onHealed;
        this.headFile = new CheckedFile(disk, headIn(folder), HEAD_MAGIC, HEAD_VERSION);
        this.files = new ManifestFiles(disk, folder, onHealed);
    }

    static Path headIn(Path folder) {
        return folder.resolve("checkpoint");
    }

    /** Gives the logs, and heals what it can. What it cannot is a {@code Damaged} exception of either kind. */
    Map<PartitionId, MergedLog> open() throws IOException {
        head = CheckpointHead.parseFrom(
                headFile.read().orElseThrow(() -> new DamagedFileException(headIn(folder), "it is missing")));
        if (headFile.wasHealed()) {
            onHealed.run();
        }
        return load();
    }

    /** Durably starts with no logs and no checkpoint. */
    void create() throws IOException {
        head = CheckpointHead.getDefaultInstance();
        headFile.write(head.toByteString());
    }

    /** Its number is 0 if there has been no checkpoint. */
    CheckpointHead head() {
        return head;
    }

    /**
     * Makes the changes durable, and then the head, whose manifest extent is filled in here. Only the changes need free
     * space; if there was too little, nothing has been committed, and the call may be made again.
     */
    void commit(CheckpointHead next, ManifestChanges changes) throws IOException {
        ManifestExtent before = head.getManifest();
        boolean compact = isWorthCompacting(before) && hasRoomToCompact(before, changes);
        ManifestExtent after = compact ? compact(next.getNumber(), changes) : files.append(before, changes);
        replaceHead(next.toBuilder().setManifest(after).build());
        if (compact) {
            sweep();
        }
    }

    /** Durable when it returns. It needs no free space. */
    void replaceHead(CheckpointHead next) throws IOException {
        try {
            headFile.write(next.toByteString());
        } catch (NoRoomException e) {
            // One copy may hold the new head, so this can be neither undone nor tried again.
            throw new IOException("cannot overwrite " + headIn(folder) + ": " + e.getMessage(), e);
        }
        head = next;
    }

    /** Removes the manifests that are no longer, or never were, committed. */
    void sweep() throws IOException {
        files.keepOnly(head.getManifest());
    }

    private boolean isWorthCompacting(ManifestExtent extent) {
        return extent.getLengthBytes() > 2 * extent.getCompactedBytes() + slackBytes;
    }

    private boolean hasRoomToCompact(ManifestExtent extent, ManifestChanges changes) throws IOException {
        long fileBytesMax = extent.getLengthBytes() + changes.getSerializedSize() + Disk.BLOCK_BYTES;
        return disk.usableBytes(folder) >= 2 * fileBytesMax;
    }

    private ManifestExtent compact(long number, ManifestChanges changes) throws IOException {
        Map<PartitionId, MergedLog> logs = load();
        apply(changes, logs);
        ManifestExtent written = files.append(
                ManifestExtent.newBuilder().setNumber(number).build(),
                ManifestChanges.newBuilder()
                        .addAllLogs(logs.values().stream().map(MergedLog::whole).toList())
                        .build());
        return written.toBuilder().setCompactedBytes(written.getLengthBytes()).build();
    }

    private Map<PartitionId, MergedLog> load() throws IOException {
        var logs = new LinkedHashMap<PartitionId, MergedLog>();
        files.read(head.getManifest()).forEach(changes -> apply(changes, logs));
        return logs;
    }

    private static void apply(ManifestChanges changes, Map<PartitionId, MergedLog> logs) {
        changes.getDeletedList().forEach(partition -> logs.remove(PartitionId.of(partition)));
        for (SavedLog log : changes.getLogsList()) {
            logs.computeIfAbsent(PartitionId.of(log.getPartition()), id -> new MergedLog())
                    .add(log);
        }
    }
}
