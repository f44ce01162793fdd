package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The disk as checkpoints use it. It counts finished calls, to show that a long checkpoint is moving, and throws
 * {@link NoRoomException} where a change fails on a full volume. The failure of a sync is never put down to that.
 */
final class CheckpointDisk implements Disk {
    private interface Call<T> {
        T run() throws IOException;
    }

    private final Disk disk;
    private final Path folder;
    private final long fullBelowBytes;
    private final AtomicLong finishedCalls = new AtomicLong();

    CheckpointDisk(Disk disk, Path folder, Sizes sizes) {
        this.disk = disk;
        this.folder = folder;
        // Not zero: a file system may refuse a write while it still shows some room.
        this.fullBelowBytes = sizes.reserveBytes() + sizes.transferBytes();
    }

    /** From any thread. */
    long finishedCalls() {
        return finishedCalls.get();
    }

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return switch (mode) {
            case READ, DIRECT_SYNCED -> disk.open(file, mode);
            case WRITE, DIRECT -> new OpenFile(needingRoom(() -> disk.open(file, mode)));
        };
    }

    @Override
    public boolean exists(Path path) throws IOException {
        return disk.exists(path);
    }

    @Override
    public List<String> list(Path path) throws IOException {
        return disk.list(path);
    }

    @Override
    public void createFolder(Path path) throws IOException {
        change(() -> disk.createFolder(path));
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        change(() -> disk.rename(from, to));
    }

    @Override
    public void delete(Path path) throws IOException {
        disk.delete(path);
        finishedCalls.incrementAndGet();
    }

    @Override
    public void syncFolder(Path path) throws IOException {
        disk.syncFolder(path);
        finishedCalls.incrementAndGet();
    }

    @Override
    public long usableBytes(Path path) throws IOException {
        return disk.usableBytes(path);
    }

    @Override
    public long totalBytes(Path path) {
        return disk.totalBytes(path);
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        return disk.tryLock(file);
    }

    private void change(Jobs.Action action) throws IOException {
        needingRoom(() -> {
            action.run();
            return action;
        });
    }

    /** Java gives no error number, and the message depends on the locale: so the volume is asked. */
    private <T> T needingRoom(Call<T> call) throws IOException {
        try {
            return call.run();
        } catch (IOException e) {
            throw disk.usableBytes(folder) < fullBelowBytes ? new NoRoomException(e) : e;
        } finally {
            finishedCalls.incrementAndGet();
        }
    }

    private final class OpenFile implements DiskFile {
        private final DiskFile file;

        OpenFile(DiskFile file) {
            this.file = file;
        }

        @Override
        public int read(ByteBuffer into, long position) throws IOException {
            return file.read(into, position);
        }

        @Override
        public void write(ByteBuffer from, long position) throws IOException {
            change(() -> file.write(from, position));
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
            file.sync();
            finishedCalls.incrementAndGet();
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
