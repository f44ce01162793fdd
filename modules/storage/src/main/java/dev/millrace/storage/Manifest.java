package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.ManifestChanges;
import dev.millrace.proto.storage.ManifestExtent;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.runtime.CheckedFile;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The state of every log as of the last checkpoint. A checkpoint appends the logs that changed to a manifest file, and
 * commits by replacing the small head that says how much of the file counts: so any flaw in that part is damage, never
 * a torn write. Calls block.
 */
final class Manifest {
    private static final int HEAD_MAGIC = 0x4D524350; // "MRCP"
    private static final int VERSION = 1;
    private static final int LENGTH_AT = 4;
    private static final int RECORD_HEADER_BYTES = 8;
    private static final String FILE_PREFIX = "manifest-";

    private final Disk disk;
    private final Path folder;
    private final int slackBytes;
    private final CheckedFile headFile;
    private CheckpointHead head;

    Manifest(Disk disk, Path folder, int slackBytes) throws IOException {
        this.disk = disk;
        this.folder = folder;
        this.slackBytes = slackBytes;
        this.headFile = new CheckedFile(disk, headIn(folder), HEAD_MAGIC, VERSION);
        this.head = CheckpointHead.parseFrom(headFile.read().orElse(ByteString.EMPTY));
    }

    static Path headIn(Path folder) {
        return folder.resolve("checkpoint");
    }

    /** Its number is 0 if there has been no checkpoint. */
    CheckpointHead head() {
        return head;
    }

    Map<PartitionId, MergedLog> load() throws IOException {
        var logs = new LinkedHashMap<PartitionId, MergedLog>();
        ManifestExtent extent = head.getManifest();
        if (extent.getLengthBytes() == 0) {
            return logs;
        }
        Path path = fileOf(extent);
        DamagedFileException.requireExists(disk, path);
        ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(extent.getLengthBytes()));
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            if (file.read(bytes, 0) < bytes.capacity()) {
                throw new DamagedFileException(path, "it is shorter than " + bytes.capacity() + " bytes");
            }
        }
        for (bytes.flip(); bytes.hasRemaining(); ) {
            apply(nextRecord(bytes, path), logs);
        }
        return logs;
    }

    /** Makes the changes durable, and then the head, whose manifest extent is filled in here. */
    void commit(CheckpointHead next, ManifestChanges changes) throws IOException {
        ManifestExtent before = head.getManifest();
        boolean rewrite = before.getLengthBytes() > 2 * before.getCompactedBytes() + slackBytes;
        ManifestExtent after = rewrite ? rewrite(next.getNumber(), changes) : append(before, changes);
        CheckpointHead committed = next.toBuilder().setManifest(after).build();
        headFile.write(committed.toByteString());
        head = committed;
        if (rewrite) {
            disk.delete(fileOf(before));
        }
    }

    /** Removes the manifests that a crash left behind. */
    void sweep() throws IOException {
        for (String name : disk.list(folder)) {
            if (name.matches(FILE_PREFIX + "\\d+") && !folder.resolve(name).equals(fileOf(head.getManifest()))) {
                disk.delete(folder.resolve(name));
            }
        }
    }

    private ManifestExtent rewrite(long number, ManifestChanges changes) throws IOException {
        Map<PartitionId, MergedLog> logs = load();
        apply(changes, logs);
        ManifestExtent written = append(
                ManifestExtent.newBuilder().setNumber(number).build(),
                ManifestChanges.newBuilder()
                        .addAllLogs(logs.values().stream().map(MergedLog::whole).toList())
                        .build());
        return written.toBuilder().setCompactedBytes(written.getLengthBytes()).build();
    }

    private ManifestExtent append(ManifestExtent extent, ManifestChanges changes) throws IOException {
        int length = changes.getSerializedSize();
        if (length == 0) {
            return extent;
        }
        ByteBuffer bytes = ByteBuffer.allocate(RECORD_HEADER_BYTES + length + Integer.BYTES);
        bytes.putInt(VERSION).putInt(length).put(changes.toByteArray());
        bytes.putInt(Checksums.of(bytes, 0, bytes.position()));
        try (DiskFile file = disk.open(fileOf(extent), Disk.Mode.WRITE)) {
            file.write(bytes.flip(), extent.getLengthBytes());
            file.sync();
        }
        if (extent.getLengthBytes() == 0) {
            disk.syncFolder(folder);
        }
        return extent.toBuilder()
                .setLengthBytes(extent.getLengthBytes() + bytes.capacity())
                .build();
    }

    private static ManifestChanges nextRecord(ByteBuffer bytes, Path path) throws IOException {
        int start = bytes.position();
        int room = bytes.remaining() - RECORD_HEADER_BYTES - Integer.BYTES;
        int length = room < 0 ? -1 : bytes.getInt(start + LENGTH_AT);
        int crcAt = start + RECORD_HEADER_BYTES + length;
        if (length < 0
                || length > room
                || bytes.getInt(crcAt) != Checksums.of(bytes, start, crcAt - start)
                || bytes.getInt(start) != VERSION) {
            throw new DamagedFileException(path, "the record at position " + start + " is not intact");
        }
        bytes.position(crcAt + Integer.BYTES);
        return ManifestChanges.parseFrom(bytes.slice(start + RECORD_HEADER_BYTES, length));
    }

    private static void apply(ManifestChanges changes, Map<PartitionId, MergedLog> logs) {
        changes.getDeletedList().forEach(partition -> logs.remove(PartitionId.of(partition)));
        for (SavedLog log : changes.getLogsList()) {
            logs.computeIfAbsent(PartitionId.of(log.getPartition()), id -> new MergedLog())
                    .add(log);
        }
    }

    private Path fileOf(ManifestExtent extent) {
        return folder.resolve(FILE_PREFIX + extent.getNumber());
    }
}
