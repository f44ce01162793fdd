package dev.millrace.runtime.sim;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One process's access to its machine's files. It holds the locks, checks the rules and sets off crashes. */
final class SimDisk implements Disk {
    private final Drive drive;
    private final List<FileData> open = new ArrayList<>();
    private final Set<FileData> locked = new HashSet<>();
    private int changesUntilCrash;
    private Runnable crash = () -> {};
    private boolean detached;

    SimDisk(Drive drive) {
        this.drive = drive;
    }

    void crashAt(int change, Runnable how) {
        changesUntilCrash = change;
        crash = how;
    }

    void detach() {
        detached = true;
    }

    private FileTree tree() {
        if (detached) {
            throw new ProcessEnded();
        }
        return drive.files;
    }

    long usedBytes() {
        return drive.files.usedBlocks(open) * BLOCK_BYTES;
    }

    private long freeBlocks() {
        return Math.max(drive.capacityBytes - usedBytes(), 0) / BLOCK_BYTES;
    }

    private FileTree treeForChange() {
        if (changesUntilCrash > 0 && --changesUntilCrash == 0 && !detached) {
            crash.run();
        }
        return tree();
    }

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return new OpenFile(file, mode == Mode.READ ? tree().file(file) : fileOrNew(file), mode);
    }

    private FileData fileOrNew(Path file) throws IOException {
        return exists(file) ? tree().file(file) : treeForChange().createFile(file);
    }

    @Override
    public boolean exists(Path path) {
        return tree().exists(path);
    }

    @Override
    public List<String> list(Path folder) throws IOException {
        return tree().list(folder);
    }

    @Override
    public void createFolder(Path folder) throws IOException {
        if (!treeForChange().exists(folder) && freeBlocks() == 0) {
            throw InjectedError.noSpace();
        }
        tree().createFolder(folder);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        treeForChange().rename(from, to);
    }

    @Override
    public void delete(Path path) throws IOException {
        treeForChange().delete(path);
    }

    @Override
    public void syncFolder(Path folder) throws IOException {
        FileTree tree = treeForChange();
        if (drive.takeSyncFailure()) {
            throw InjectedError.inputOutput();
        }
        tree.syncFolder(folder);
    }

    @Override
    public long usableBytes(Path folder) {
        return freeBlocks() * BLOCK_BYTES;
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        FileData data = fileOrNew(file);
        return locked.add(data) ? Optional.of(() -> locked.remove(data)) : Optional.empty();
    }

    private final class OpenFile implements DiskFile {
        private final Path path;
        private final FileData data;
        private final Mode mode;
        private boolean closed;

        OpenFile(Path path, FileData data, Mode mode) {
            this.path = path;
            this.data = data;
            this.mode = mode;
            open.add(data);
        }

        @Override
        public int read(ByteBuffer into, long position) throws IOException {
            checkOpen();
            checkAligned(into, position);
            return data.read(into, position, isDirect());
        }

        @Override
        public void write(ByteBuffer from, long position) throws IOException {
            checkWritable();
            checkAligned(from, position);
            int fitting = fittingBytes(from.remaining(), position);
            data.write(from.slice(from.position(), fitting), position);
            from.position(from.position() + fitting);
            // A crash strikes here, with the write under way, so that it may be torn.
            treeForChange();
            if (mode == Mode.DIRECT_SYNCED) {
                failSyncIfDue(position, position + fitting);
                data.syncRange(position, position + fitting);
            }
            if (from.hasRemaining()) {
                throw InjectedError.noSpace();
            }
        }

        private int fittingBytes(int bytes, long position) {
            if (drive.capacityBytes == Drive.ROOMY_BYTES || position + bytes <= data.blockCount() * BLOCK_BYTES) {
                return bytes;
            }
            long roomBytes = (data.blockCount() + freeBlocks()) * BLOCK_BYTES - position;
            return (int) Math.max(Math.min(bytes, roomBytes), 0);
        }

        private void failSyncIfDue(long position, long end) throws InjectedError {
            if (drive.takeSyncFailure()) {
                data.failSync(position, end);
                throw InjectedError.inputOutput();
            }
        }

        @Override
        public long size() throws IOException {
            checkOpen();
            return data.size();
        }

        @Override
        public void truncate(long size) throws IOException {
            checkWritable();
            treeForChange();
            data.truncate(size);
        }

        @Override
        public void sync() throws IOException {
            checkOpen();
            treeForChange();
            failSyncIfDue(0, Long.MAX_VALUE);
            data.sync();
        }

        @Override
        public void close() {
            if (!closed) {
                open.remove(data);
            }
            closed = true;
        }

        private void checkOpen() throws IOException {
            tree();
            if (closed) {
                throw new ClosedChannelException();
            }
        }

        private void checkWritable() throws IOException {
            checkOpen();
            if (mode == Mode.READ) {
                throw new NonWritableChannelException();
            }
        }

        private boolean isDirect() {
            return mode == Mode.DIRECT || mode == Mode.DIRECT_SYNCED;
        }

        private void checkAligned(ByteBuffer buffer, long position) {
            if (position < 0 || (isDirect() && !isAligned(buffer, position))) {
                throw new IllegalArgumentException(
                        mode + " I/O on " + path + " is not aligned: " + buffer + " at position " + position);
            }
        }
    }

    private static boolean isAligned(ByteBuffer buffer, long position) {
        return position % BLOCK_BYTES == 0
                && buffer.remaining() % BLOCK_BYTES == 0
                && buffer.isDirect()
                && buffer.alignmentOffset(buffer.position(), BLOCK_BYTES) == 0;
    }
}
