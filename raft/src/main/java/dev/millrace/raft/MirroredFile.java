package dev.millrace.raft;

import com.google.protobuf.ByteString;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import io.micrometer.core.instrument.Counter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bytes that are kept in memory and at the start of two files, {@code NAME-a} and {@code NAME-b}. One copy is synced
 * before the other is touched, so a crash tears one at most. Both are overwritten in place, on room that was set aside
 * earlier, so a full disk takes changes as before.
 */
final class MirroredFile {
    private static final Logger LOG = LoggerFactory.getLogger(MirroredFile.class);

    private final Disk disk;
    private final Path folder;
    private final List<Path> copies;
    private final int reserveBytes;
    private final Counter mended;
    /** For reads past the page cache, which would hide what the disk has lost. */
    private final ByteBuffer readBuffer;

    private ByteString content = ByteString.EMPTY;
    /** The copies that {@link #settle} has yet to write, in order. */
    private List<Path> unsettled = List.of();
    /** The size of the smaller copy, when it was last looked at. */
    private long capacityBytes;

    MirroredFile(Disk disk, Path folder, String name, int reserveBytes, Counter mended) {
        this.disk = disk;
        this.mended = mended;
        this.folder = folder;
        this.copies = copies(folder, name);
        this.reserveBytes = reserveBytes;
        this.readBuffer = Disk.allocate(reserveBytes / 8 / Disk.BLOCK_BYTES * Disk.BLOCK_BYTES);
    }

    static List<Path> copies(Path folder, String name) {
        return List.of(folder.resolve(name + "-a"), folder.resolve(name + "-b"));
    }

    int size() {
        return content.size();
    }

    long capacityBytes() {
        return capacityBytes;
    }

    /** Both copies, whole. A missing one is empty, and what cannot be read is zeros. */
    List<byte[]> readCopies() throws IOException {
        List<byte[]> found = new ArrayList<>();
        for (Path copy : copies) {
            found.add(disk.exists(copy) ? readAll(copy) : new byte[0]);
        }
        return found;
    }

    /** Takes what was recovered, chiefly from the copy with that index, as the content. */
    void adopt(ByteString recovered, int source) throws IOException {
        content = recovered;
        unsettled = startingWith(source);
        for (Path copy : copies) {
            if (!isIntact(copy)) {
                LOG.warn("{} is damaged, or was being written at a crash. It is mended from its twin", copy);
                mended.increment();
            }
        }
    }

    /**
     * Writes recovered content to both copies, even if they seem to hold it: after a failed sync, reads may show bytes
     * that no later sync would store. Its source goes first, since the twin may be all that is really on the disk.
     */
    void settle() throws IOException {
        if (!unsettled.isEmpty()) {
            grow(content.size());
            write(unsettled, content, 0);
            syncNames();
            unsettled = List.of();
        }
    }

    /** Durable on return. A copy that is damaged goes first, so that the good one is not the one to be torn. */
    void replace(ByteString next) throws IOException {
        settle();
        grow(next.size());
        write(startingWith(isIntact(copies.get(1)) ? 0 : 1), next, 0);
        content = next;
    }

    /** Replaces the content from that position on, within the capacity. Durable on return. */
    void replaceTail(int position, ByteString tail) throws IOException {
        write(copies, tail, position);
        content = content.substring(0, position).concat(tail);
    }

    /** Compares each copy with memory, and rewrites one that differs. Without room, that is left to the next time. */
    void scrub() throws IOException {
        try {
            settle();
            for (Path copy : copies) {
                if (!isIntact(copy)) {
                    LOG.warn("{} is damaged or missing. It is rewritten from memory", copy);
                    mended.increment();
                    grow(content.size());
                    write(List.of(copy), content, 0);
                }
            }
        } catch (NoRoom e) {
            LOG.warn("A check of the metadata log is put off: {}", e.getMessage());
        }
    }

    /** Tops up the room beyond that many bytes when half of it is gone. Returns false if the disk cannot spare it. */
    boolean reserveAfter(long usedBytes) throws IOException {
        long spareBytes = Math.max(reserveBytes, usedBytes / 2);
        try {
            if (capacityBytes < usedBytes + spareBytes / 2) {
                grow(usedBytes + spareBytes);
            }
            return true;
        } catch (NoRoom e) {
            return false;
        }
    }

    /** Saves the copies as {@code NAME.damaged} before they are overwritten, if the disk has plenty of room. */
    void keepEvidence() throws IOException {
        for (Path copy : copies) {
            byte[] bytes = disk.exists(copy) ? readAll(copy) : new byte[0];
            if (bytes.length > 0 && disk.usableBytes(folder) > 8L * bytes.length) {
                try (DiskFile kept = disk.open(folder.resolve(copy.getFileName() + ".damaged"), Disk.Mode.WRITE)) {
                    kept.truncate(0);
                    kept.write(ByteBuffer.wrap(bytes), 0);
                    kept.sync();
                }
            }
        }
    }

    private List<Path> startingWith(int index) {
        return List.of(copies.get(index), copies.get(1 - index));
    }

    private void write(List<Path> targets, ByteString bytes, long position) throws IOException {
        for (Path copy : targets) {
            try (DiskFile file = open(copy, Disk.Mode.WRITE)) {
                file.write(bytes.asReadOnlyByteBuffer(), position);
                file.sync();
            }
        }
    }

    /** Only here does a file get new blocks, so only here does a failed write mean a full disk. */
    private void grow(long bytes) throws IOException {
        long wantedBytes = wholeBlocks(bytes);
        long leastBytes = Long.MAX_VALUE;
        for (Path copy : copies) {
            try (DiskFile file = open(copy, Disk.Mode.WRITE)) {
                if (file.size() < wantedBytes) {
                    fillWithZeros(copy, file, wantedBytes);
                    file.sync();
                }
                leastBytes = Math.min(leastBytes, file.size());
            }
        }
        capacityBytes = leastBytes;
    }

    private void fillWithZeros(Path copy, DiskFile file, long endPosition) throws IOException {
        long size = file.size();
        if (disk.usableBytes(folder) < endPosition - wholeBlocks(size)) {
            throw new NoRoom(copy, endPosition - size);
        }
        try {
            for (long at = size; at < endPosition; at += reserveBytes) {
                file.write(ByteBuffer.allocate((int) Math.min(reserveBytes, endPosition - at)), at);
            }
        } catch (IOException e) {
            throw new NoRoom(copy, e);
        }
    }

    static long wholeBlocks(long bytes) {
        return (bytes + Disk.BLOCK_BYTES - 1) / Disk.BLOCK_BYTES * Disk.BLOCK_BYTES;
    }

    /** By name each time, so that a copy that was deleted under a running node comes back. */
    private DiskFile open(Path copy, Disk.Mode mode) throws IOException {
        if (!disk.exists(copy)) {
            try {
                disk.createFolder(folder);
                disk.open(copy, Disk.Mode.WRITE).close();
            } catch (IOException e) {
                throw new NoRoom(copy, e);
            }
            syncNames();
        }
        try {
            return disk.open(copy, mode);
        } catch (IOException e) {
            throw new NoRoom(copy, e);
        }
    }

    private void syncNames() throws IOException {
        disk.syncFolder(folder);
        disk.syncFolder(folder.resolveSibling(""));
    }

    private boolean isIntact(Path copy) throws IOException {
        if (!disk.exists(copy)) {
            return content.isEmpty();
        }
        try (DiskFile file = open(copy, Disk.Mode.DIRECT)) {
            for (int at = 0; at < content.size(); at += readBuffer.capacity()) {
                ByteString expected = content.substring(at, Math.min(content.size(), at + readBuffer.capacity()));
                ByteBuffer found = read(file, at);
                if (!found.limit(Math.min(found.limit(), expected.size())).equals(expected.asReadOnlyByteBuffer())) {
                    return false;
                }
            }
            return true;
        }
    }

    private byte[] readAll(Path copy) throws IOException {
        try (DiskFile file = disk.open(copy, Disk.Mode.DIRECT)) {
            byte[] bytes = new byte[Math.toIntExact(file.size())];
            for (int at = 0; at < bytes.length; at += readBuffer.capacity()) {
                ByteBuffer found = read(file, at);
                found.get(bytes, at, found.remaining());
            }
            return bytes;
        }
    }

    /** Nothing if the read fails: a bad sector is damage like any other. */
    private ByteBuffer read(DiskFile file, long position) {
        try {
            file.read(readBuffer.clear(), position);
            return readBuffer.flip();
        } catch (IOException e) {
            return readBuffer.clear().limit(0);
        }
    }

    @Override
    public String toString() {
        return copies.get(0) + " and " + copies.get(1);
    }
}
