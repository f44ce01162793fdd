package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;

/** Counts what is done to a disk, and fails on request. */
final class WatchedDisk implements Disk {
    private final Disk disk;
    int openFiles;
    int mostOpenFiles;
    int writes;
    long bytesRead;
    long bytesWritten;

    /** Syncs fail for files whose names end so. */
    String failingSuffix = "/none";

    int failures;

    /** Reads fail for files whose names end so. */
    String unreadableSuffix = "/none";

    /** Writes that this accepts, given the file and the position, fail. */
    BiPredicate<Path, Long> refusesWrite = (path, position) -> false;

    WatchedDisk(Disk disk) {
        this.disk = disk;
    }

    @Override
    public DiskFile open(Path path, Mode mode) throws IOException {
        DiskFile file = disk.open(path, mode);
        mostOpenFiles = Math.max(mostOpenFiles, ++openFiles);
        return new DiskFile() {
            @Override
            public int read(ByteBuffer into, long position) throws IOException {
                if (path.toString().endsWith(unreadableSuffix)) {
                    throw new IOException("Input/output error");
                }
                bytesRead += into.remaining();
                return file.read(into, position);
            }

            @Override
            public void write(ByteBuffer from, long position) throws IOException {
                if (mode == Mode.DIRECT_SYNCED) {
                    failIfAsked(path);
                }
                if (refusesWrite.test(path, position)) {
                    throw new IOException("The write was refused");
                }
                writes++;
                bytesWritten += from.remaining();
                file.write(from, position);
            }

            @Override
            public long size() throws IOException {
                return file.size();
            }

            @Override
            public void truncate(long size) throws IOException {
                file.truncate(size);
            }

            @Override
            public void sync() throws IOException {
                failIfAsked(path);
                file.sync();
            }

            @Override
            public void close() throws IOException {
                openFiles--;
                file.close();
            }
        };
    }

    private void failIfAsked(Path path) throws IOException {
        if (path.toString().endsWith(failingSuffix)) {
            failures++;
            throw new IOException("Input/output error");
        }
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
    public void createFolder(Path folder) throws IOException {
        disk.createFolder(folder);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        disk.rename(from, to);
    }

    @Override
    public void delete(Path path) throws IOException {
        disk.delete(path);
    }

    @Override
    public void syncFolder(Path folder) throws IOException {
        disk.syncFolder(folder);
    }

    @Override
    public long usableBytes(Path folder) throws IOException {
        return disk.usableBytes(folder);
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        return disk.tryLock(file);
    }
}
