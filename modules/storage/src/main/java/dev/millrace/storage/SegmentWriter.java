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
    private static final byte[] ZEROS = new byte[Disk.BLOCK_BYTES];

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

    /** Writes everything before it syncs anything, so that the file system can commit it all at once. */
    void writeAndSync(List<SegmentWrite> writes) throws IOException {
        var grownFolders = new LinkedHashSet<Path>();
        for (SegmentWrite write : writes) {
            Path folder = write.segment().folder();
            if (needsNewFile(write.segment()) && grownFolders.add(folder)) {
                disk.createFolder(folder);
            }
            write(write);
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
    void index(List<SegmentWrite> writes) throws IOException {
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
            if (disk.exists(folder) && disk.list(folder).isEmpty()) {
                disk.delete(folder);
            }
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

    private boolean needsNewFile(Segment segment) throws IOException {
        return segment.lengthBytes() == 0 || (!open.containsKey(segment.file()) && !disk.exists(segment.file()));
    }

    private void write(SegmentWrite write) throws IOException {
        if (staging == null) {
            staging = Disk.allocate(transferBytes);
        }
        ByteBuffer buffer = staging;
        OpenSegment target = open(write.segment(), buffer);
        long position = Sizes.blockFloor(write.segment().lengthBytes());
        buffer.clear().put(target.lastBlock);
        for (CachedBatch batch : write.batches()) {
            for (int copied = 0; copied < batch.length(); ) {
                int length = Math.min(batch.length() - copied, buffer.remaining());
                buffer.put(buffer.position(), batch.memory(), batch.index() + copied, length);
                buffer.position(buffer.position() + length);
                copied += length;
                if (!buffer.hasRemaining()) {
                    target.file.write(buffer.flip(), position);
                    position += transferBytes;
                    buffer.clear();
                }
            }
        }
        int used = buffer.position();
        target.lastBlock = lastBlockOf(buffer, used);
        if (used > 0) {
            target.file.write(
                    buffer.put(ZEROS, 0, Sizes.wholeBlocks(used) - used).flip(), position);
        }
        target.recentlyUsed = true;
        unsynced.add(target);
    }

    private OpenSegment open(Segment segment, ByteBuffer buffer) throws IOException {
        Path path = segment.file();
        OpenSegment found = open.get(path);
        if (found != null) {
            return found;
        }
        if (open.size() == MAX_OPEN_FILES) {
            closeFile(open.keySet().iterator().next());
        }
        var opened = new OpenSegment(disk.open(path, Disk.Mode.DIRECT));
        open.put(path, opened);
        long position = Sizes.blockFloor(segment.lengthBytes());
        int used = (int) (segment.lengthBytes() - position);
        if (used > 0) {
            readBlock(path, opened.file, position, buffer);
            opened.lastBlock = lastBlockOf(buffer, used);
        }
        return opened;
    }

    /** What is missing or unreadable becomes zeros, which a read or the scrub then finds, and has repaired. */
    private static void readBlock(Path path, DiskFile file, long position, ByteBuffer buffer) {
        try {
            file.read(buffer.clear().limit(Disk.BLOCK_BYTES), position);
        } catch (IOException e) {
            LOG.warn("Cannot read {} at position {}, so that block needs repair: {}", path, position, e.getMessage());
        }
        buffer.put(ZEROS, 0, buffer.remaining());
    }

    private static byte[] lastBlockOf(ByteBuffer buffer, int used) {
        var bytes = new byte[used % Disk.BLOCK_BYTES];
        buffer.get(used - bytes.length, bytes);
        return bytes;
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
