package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.FolderIdentity;
import dev.millrace.runtime.CheckedFile;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.Text;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * A node's place on disk: a locked subfolder of the configured path, which knows its node and its cluster. Whatever
 * else lies at that path is left alone. Calls block.
 */
public final class DataFolder implements Closeable {
    private static final int MAGIC = 0x4D524944; // "MRID"
    private static final int VERSION = 1;

    private final Path path;
    private final Closeable lock;
    private final CheckedFile identityFile;
    private FolderIdentity identity;

    private DataFolder(Path path, Closeable lock, CheckedFile identityFile, FolderIdentity identity) {
        this.path = path;
        this.lock = lock;
        this.identityFile = identityFile;
        this.identity = identity;
    }

    /** Creates what is missing. Refuses a folder that is in use, or that belongs to another node. */
    public static DataFolder open(Disk disk, Path root, int nodeId, Supplier<UUID> newStorageId) throws IOException {
        Path path = root.resolve("millrace");
        createDurably(disk, path);
        Closeable lock = disk.tryLock(path.resolve("lock"))
                .orElseThrow(() -> new IOException("Another process is using the data folder " + path
                        + ". Stop it, or give this node a folder of its own in log.dirs"));
        try {
            disk.createFolder(metadataIn(path));
            disk.createFolder(logsIn(path));
            // This also settles what a killed process had renamed here, before anything is decided from it.
            disk.syncFolder(path);
            var file = new CheckedFile(disk, identityIn(path), MAGIC, VERSION);
            Optional<ByteString> saved = file.read();
            FolderIdentity identity = saved.isPresent()
                    ? FolderIdentity.parseFrom(saved.get())
                    : claim(disk, path, file, nodeId, newStorageId.get());
            if (identity.getNodeId() != nodeId) {
                throw new IOException("The data folder " + path + " belongs to node " + identity.getNodeId()
                        + ", not to node " + nodeId + ". Correct node.id, or point log.dirs at this node's folder");
            }
            return new DataFolder(path, lock, file, identity);
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    /** Tells this folder from any that replaces it. */
    public UUID storageId() {
        return new UUID(identity.getStorageHigh(), identity.getStorageLow());
    }

    /** Empty until {@link #bindCluster}. */
    public Optional<String> clusterId() {
        return Optional.of(identity.getClusterId()).filter(id -> !id.isEmpty());
    }

    /** Durably ties the folder to the cluster, if it is not yet; refuses any other from then on. */
    public void bindCluster(String clusterId) throws IOException {
        if (clusterId().isEmpty()) {
            FolderIdentity bound = identity.toBuilder().setClusterId(clusterId).build();
            identityFile.write(bound.toByteString());
            identity = bound;
        } else if (!identity.getClusterId().equals(clusterId)) {
            throw new IOException("The data folder " + path + " belongs to cluster "
                    + Text.quote(identity.getClusterId()) + ", not to cluster " + Text.quote(clusterId)
                    + ". Correct controller.quorum.voters, or point log.dirs at an empty folder");
        }
    }

    /** What recovery has found lost, in this run or in earlier ones, and the controller has not yet recorded. */
    public LostLogs lostLogs() {
        return LostLogs.NONE;
    }

    /** The controller has recorded {@link #lostLogs}, so the next run need not report them. */
    public void forgetLostLogs() throws IOException {}

    /** Where the metadata log goes. It exists. */
    public Path metadataFolder() {
        return metadataIn(path);
    }

    /** Gives up the lock. */
    @Override
    public void close() throws IOException {
        lock.close();
    }

    Path path() {
        return path;
    }

    Path journalFile() {
        return path.resolve("journal");
    }

    Path logsFolder() {
        return logsIn(path);
    }

    Path folderOf(PartitionId id) {
        return logsFolder().resolve(id.toString());
    }

    private static Path identityIn(Path path) {
        return path.resolve("identity");
    }

    private static Path metadataIn(Path path) {
        return path.resolve("metadata");
    }

    private static Path logsIn(Path path) {
        return path.resolve("logs");
    }

    private static FolderIdentity claim(Disk disk, Path path, CheckedFile file, int nodeId, UUID storageId)
            throws IOException {
        if (!disk.list(metadataIn(path)).isEmpty() || !disk.list(logsIn(path)).isEmpty()) {
            throw new DamagedFileException(identityIn(path), "it is missing, though the folder holds data");
        }
        FolderIdentity identity = FolderIdentity.newBuilder()
                .setNodeId(nodeId)
                .setStorageHigh(storageId.getMostSignificantBits())
                .setStorageLow(storageId.getLeastSignificantBits())
                .build();
        file.write(identity.toByteString());
        return identity;
    }

    /** The deepest folder that exists is synced too: a process may have been killed just after it made it. */
    private static void createDurably(Disk disk, Path folder) throws IOException {
        if (!disk.exists(folder)) {
            Path parent = Objects.requireNonNullElse(folder.getParent(), Path.of(""));
            createDurably(disk, parent);
            disk.createFolder(folder);
            disk.syncFolder(parent);
            return;
        }
        try {
            disk.syncFolder(folder.resolve(".."));
        } catch (IOException e) {
            // It is unreadable or read-only, as a container's root may be; so no node made a folder in it.
        }
    }
}
