package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes segments by direct I/O, for the checkpoint worker. A file's last block is padded with zeros, and is written
 * again, with the same bytes in front, when the segment grows.
 */
final class SegmentWriter implements Closeable {
    static final int MAX_OPEN_FILES = 2048;

    private static final Logger LOG = LoggerFactory.getLogger(SegmentWriter.class);

    private static final class OpenSegment {
        final DiskFile file;

        /** The used part of the last block, which saves reading it back. */
        byte[] lastBlock = new byte[0];

        boolean recentlyUsed = true;

        OpenSegment(DiskFile file) {
            this.file = file;
        }
    }

    private final Disk disk;
    private final Path logsFolder;
    private final int transferBytes;

    /** Least recently written first. */
    private final Map<Path, OpenSegment> open = new LinkedHashMap<>(16, 0.75f, true);

    private final Set<OpenSegment> unsynced = new LinkedHashSet<>();
    private @Nullable ByteBuffer staging;

    SegmentWriter(Disk disk, Path logsFolder, int transferBytes) {
        this.disk = disk;
        this.logsFolder = logsFolder;
        this.transferBytes = transferBytes;
    }

    /**
     * Writes everything before it syncs anything, so that the file system can commit it all at once. After a failure,
     * {@link #close} comes next.
     */
    void writeAndSync(List<SegmentWrite> writes) throws IOException {
        var grownFolders = new LinkedHashSet<Path>();
        var stuck = new LinkedHashMap<Path, Segment>();
        for (SegmentWrite write : writes) {
            Segment segment = write.segment();
            if (segment.lengthBytes() == 0 && grownFolders.add(segment.folder())) {
                disk.createFolder(segment.folder());
            }
            OpenSegment target = stuck.containsKey(segment.file()) ? null : open(segment);
            if (target == null) {
                stuck.putIfAbsent(segment.file(), segment);
            } else {
                write(write, target);
            }
        }
        if (!stuck.isEmpty()) {
            throw new CannotGrowException(List.copyOf(stuck.values()));
        }
        syncFiles();
        for (Path folder : grownFolders) {
            disk.syncFolder(folder);
        }
        if (!grownFolders.isEmpty()) {
            disk.syncFolder(logsFolder);
        }
    }

    /** Only once the writes are committed: no slot may ever describe bytes that a crash lets others replace. */
    void index(List<SegmentWrite> writes) {
        for (SegmentWrite write : writes) {
            Segment segment = write.segment();
            var index = new SegmentIndex(disk, segment);
            var point = new SegmentIndex.Point(segment.endOffset(), segment.lengthBytes(), segment.maxTimestampMs());
            for (CachedBatch batch : write.batches()) {
                index.note(point, batch.length());
                point = point.after(batch.endOffset(), batch.length(), batch.maxTimestampMs());
            }
            index.writeNoted();
        }
    }

    /** Removes files, and the folders that this empties. Nothing is synced: recovery sweeps up what comes back. */
    void delete(List<Segment> segments) throws IOException {
        var folders = new LinkedHashSet<Path>();
        for (Segment segment : segments) {
            closeFile(segment.file());
            disk.delete(segment.file());
            disk.delete(segment.indexFile());
            folders.add(segment.folder());
        }
        for (Path folder : folders) {
            deleteIfEmpty(folder);
        }
    }

    /** Closes the files that were not written since the last call. */
    void closeIdle() throws IOException {
        for (Iterator<OpenSegment> each = open.values().iterator(); each.hasNext(); ) {
            OpenSegment segment = each.next();
            if (!segment.recentlyUsed) {
                each.remove();
                segment.file.close();
            }
            segment.recentlyUsed = false;
        }
    }

    /** Syncs nothing: what is unsynced here belongs to a checkpoint that failed. The writer can be used again. */
    @Override
    public void close() throws IOException {
        unsynced.clear();
        for (Path file : List.copyOf(open.keySet())) {
            closeFile(file);
        }
    }

    private void deleteIfEmpty(Path folder) throws IOException {
        if (disk.exists(folder) && disk.list(folder).isEmpty()) {
            try {
                disk.delete(folder);
            } catch (IOException e) {
                LOG.debug("Could not remove {}, in which a rewrite may just have begun a file", folder, e);
            }
        }
    }

    private ByteBuffer staging() {
        if (staging == null) {
            staging = Disk.allocate(transferBytes);
        }
        return staging;
    }

    private void write(SegmentWrite write, OpenSegment target) throws IOException {
        var writer = new BlockWriter(target.file, staging(), write.segment().lengthBytes(), target.lastBlock);
        for (CachedBatch batch : write.batches()) {
            writer.add(batch.memory(), batch.index(), batch.length());
        }
        target.lastBlock = writer.finish();
        target.recentlyUsed = true;
        unsynced.add(target);
    }

    /** Null if the file cannot grow: to write its last block without knowing it would destroy what may be intact. */
    private @Nullable OpenSegment open(Segment segment) throws IOException {
        Path path = segment.file();
        OpenSegment found = open.get(path);
        if (found != null) {
            return found;
        }
        if (segment.lengthBytes() > 0 && !disk.exists(path)) {
            return stuck(path, "it is missing");
        }
        if (open.size() == MAX_OPEN_FILES) {
            closeFile(open.keySet().iterator().next());
        }
        var opened = new OpenSegment(disk.open(path, Disk.Mode.DIRECT));
        open.put(path, opened);
        try {
            opened.lastBlock = readLastBlock(opened.file, segment.lengthBytes());
            return opened;
        } catch (IOException e) {
            closeFile(path);
            return stuck(path, String.valueOf(e.getMessage()));
        }
    }

    private static @Nullable OpenSegment stuck(Path path, String why) {
        LOG.warn("Cannot read the end of {}, so its log goes on in a new file: {}", path, why);
        return null;
    }

    private byte[] readLastBlock(DiskFile file, long lengthBytes) throws IOException {
        int used = (int) (lengthBytes % Disk.BLOCK_BYTES);
        ByteBuffer block = staging().clear().limit(Disk.BLOCK_BYTES);
        if (used > 0 && file.read(block, lengthBytes - used) < used) {
            throw new IOException("it is cut short");
        }
        return BlockWriter.lastBlockOf(block, used);
    }

    /** A failure is reported only to a descriptor that is open, so a file is synced before it is closed. */
    void closeFile(Path file) throws IOException {
        OpenSegment segment = open.remove(file);
        if (segment != null) {
            if (unsynced.contains(segment)) {
                syncFiles();
            }
            segment.file.close();
        }
    }

    private void syncFiles() throws IOException {
        List<OpenSegment> files = List.copyOf(unsynced);
        unsynced.clear(); // First, so that a failed sync is never tried again.
        for (OpenSegment segment : files) {
            segment.file.sync();
        }
    }
}
