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
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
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

    /** More count as all, so that the identity stays within one block and can be rewritten on a full disk. */
    private static final int LOST_LOGS_MAX = 100;

    private final Path path;
    private final Closeable lock;
    private final CheckedFile identityFile;
    private volatile FolderIdentity identity;

    private DataFolder(Path path, Closeable lock, CheckedFile identityFile, FolderIdentity identity) {
        this.path = path;
        this.lock = lock;
        this.identityFile = identityFile;
        this.identity = identity;
    }

    /** Creates what is missing. Refuses a folder that is in use, or that belongs to another node. */
    public static DataFolder open(Disk disk, Path root, int nodeId, Supplier<UUID> newStorageId) throws IOException {
        Path path = pathIn(root);
        createDurably(disk, path);
        Closeable lock = disk.tryLock(path.resolve("lock"))
                .orElseThrow(() -> new IOException("Another process is using the data folder " + path
                        + ". Stop it, or give this node a folder of its own in log.dirs"));
        try {
            disk.createFolder(metadataIn(path));
            disk.createFolder(logsIn(path));
            // This also settles what a killed process had renamed here, before anything is decided from it.
            disk.syncFolder(path);
            var file = identityFile(disk, path);
            Optional<ByteString> saved = readIdentity(file, path);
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
    public synchronized void bindCluster(String clusterId) throws IOException {
        if (clusterId().isEmpty()) {
            save(identity.toBuilder().setClusterId(clusterId).build());
        } else if (!identity.getClusterId().equals(clusterId)) {
            throw new IOException("The data folder " + path + " belongs to cluster "
                    + Text.quote(identity.getClusterId()) + ", not to cluster " + Text.quote(clusterId)
                    + ". Correct controller.quorum.voters, or point log.dirs at an empty folder");
        }
    }

    /** What recovery has found lost, in this run or in earlier ones, and the controller has not yet recorded. */
    public LostLogs lostLogs() {
        FolderIdentity saved = identity;
        return new LostLogs(
                saved.getLostAllLogs(),
                saved.getLostLogsList().stream().map(PartitionId::of).toList());
    }

    /** The controller has recorded {@link #lostLogs}, so the next run need not report them. */
    public synchronized void forgetLostLogs() throws IOException {
        save(identity.toBuilder().clearLostAllLogs().clearLostLogs().build());
    }

    /** Where the metadata log goes. It exists. */
    public Path metadataFolder() {
        return metadataIn(path);
    }

    /** Where the tables that are built from internal topics go. It may not exist. */
    public Path tablesFolder() {
        return path.resolve("tables");
    }

    /** Gives up the lock. */
    @Override
    public void close() throws IOException {
        lock.close();
    }

    /** Durably adds to {@link #lostLogs}. It needs no free space. */
    synchronized void recordLost(LostLogs lost) throws IOException {
        var ids = new LinkedHashSet<>(lostLogs().ids());
        ids.addAll(lost.ids());
        FolderIdentity.Builder next = identity.toBuilder().clearLostLogs();
        if (lost.all() || identity.getLostAllLogs() || ids.size() > LOST_LOGS_MAX) {
            next.setLostAllLogs(true);
        } else {
            ids.forEach(id -> next.addLostLogs(id.toProto()));
        }
        save(next.build());
    }

    /** Whether a store has ever been begun here, even if none of its files is left. */
    boolean hasStore() {
        return identity.getHasStore();
    }

    synchronized void recordStore() throws IOException {
        save(identity.toBuilder().setHasStore(true).build());
    }

    boolean wasHealed() {
        return identityFile.wasHealed();
    }

    Path path() {
        return path;
    }

    Path journalFile() {
        return journalIn(path);
    }

    Path logsFolder() {
        return logsIn(path);
    }

    Path folderOf(PartitionId id) {
        return logsFolder().resolve(id.toString());
    }

    private void save(FolderIdentity next) throws IOException {
        if (!next.equals(identity)) {
            identityFile.write(next.toByteString());
            identity = next;
        }
    }

    private static Optional<ByteString> readIdentity(CheckedFile file, Path path) throws IOException {
        try {
            return file.read();
        } catch (CheckedFile.DamagedException e) {
            throw new IOException(e.getMessage() + cureForLostIdentity(path), e);
        }
    }

    private static String cureForLostIdentity(Path path) {
        return ". Whose data this is cannot be guessed. If other nodes hold its partitions, move " + path
                + " away and start again, and this node copies them back; otherwise restore the file from a backup";
    }

    /** The data folder under the path that {@code log.dirs} names. */
    public static Path pathIn(Path root) {
        return root.resolve("millrace");
    }

    static CheckedFile identityFile(Disk disk, Path path) {
        return new CheckedFile(disk, identityIn(path), MAGIC, VERSION);
    }

    static Path identityIn(Path path) {
        return path.resolve("identity");
    }

    /** Where a data folder at that path keeps the metadata log. */
    public static Path metadataIn(Path path) {
        return path.resolve("metadata");
    }

    static Path journalIn(Path path) {
        return path.resolve("journal");
    }

    static Path logsIn(Path path) {
        return path.resolve("logs");
    }

    private static FolderIdentity claim(Disk disk, Path path, CheckedFile file, int nodeId, UUID storageId)
            throws IOException {
        if (!disk.list(metadataIn(path)).isEmpty() || !disk.list(logsIn(path)).isEmpty()) {
            throw new DamagedFileException(
                    identityIn(path), "it is missing, though the folder holds data" + cureForLostIdentity(path));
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
        Path parent = folder.resolve("..");
        try {
            disk.syncFolder(parent);
        } catch (IOException e) {
            // No node made a folder in one that it may not read, nor a mount point, as in a container's root.
            if (!(e instanceof AccessDeniedException) && disk.totalBytes(parent) == disk.totalBytes(folder)) {
                throw e;
            }
        }
    }
}
