package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Opens every file read-only, and drops every change. So the readers that heal as they go can run on files that a node
 * is using, or that this process may not write.
 */
final class UnchangingDisk implements Disk {
    private final Disk disk;
    private Path lastSpared = Path.of("");

    UnchangingDisk(Disk disk) {
        this.disk = disk;
    }

    /** The file that the last dropped write was meant for. */
    Path lastSpared() {
        return lastSpared;
    }

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        boolean wouldCreate = mode == Mode.WRITE && !disk.exists(file);
        return new OpenFile(file, wouldCreate ? null : disk.open(file, Mode.READ));
    }

    @Override
    public boolean exists(Path path) throws IOException {
        return disk.exists(path);
    }

    @Override
    public List<String> list(Path folder) throws IOException {
        return disk.list(folder);
    }

    @Override
    public void createFolder(Path folder) {}

    @Override
    public void rename(Path from, Path to) {
        lastSpared = to;
    }

    @Override
    public void delete(Path path) {}

    @Override
    public void syncFolder(Path folder) {}

    @Override
    public long usableBytes(Path folder) {
        return Long.MAX_VALUE;
    }

    @Override
    public Optional<Closeable> tryLock(Path file) {
        return Optional.empty();
    }

    private final class OpenFile implements DiskFile {
        private final Path path;
        private final @Nullable DiskFile file;

        OpenFile(Path path, @Nullable DiskFile file) {
            this.path = path;
            this.file = file;
        }

        @Override
        public int read(ByteBuffer into, long position) throws IOException {
            return file == null ? 0 : file.read(into, position);
        }

        @Override
        public void write(ByteBuffer from, long position) {
            from.position(from.limit());
            lastSpared = path;
        }

        @Override
        public long size() throws IOException {
            return file == null ? 0 : file.size();
        }

        @Override
        public void truncate(long size) {}

        @Override
        public void sync() {}

        @Override
        public void close() throws IOException {
            if (file != null) {
                file.close();
            }
        }
    }
}
