package dev.millrace.runtime.real;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.DSYNC;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.nio.file.ExtendedOpenOption;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The machine's file system. */
public final class RealDisk implements Disk {
    /** Closing any channel to a file drops the whole process's lock on it, so a held file is never opened again. */
    private static final Map<Path, FileChannel> heldLocks = new HashMap<>();

    /** Off the heap: on JDK 17, direct I/O with a heap buffer breaks the thread's later I/O with any other. */
    private static final ByteBuffer NO_BYTES = Disk.allocate(BLOCK_BYTES).limit(0);

    private final LargeDeletions largeDeletions = new LargeDeletions();

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return switch (mode) {
            case READ -> new RealFile(FileChannel.open(file, READ), false);
            case WRITE -> new RealFile(FileChannel.open(file, READ, WRITE, CREATE), false);
            case DIRECT -> openDirect(file, Set.of(READ, WRITE, CREATE));
            case DIRECT_SYNCED -> openDirect(file, Set.of(READ, WRITE, CREATE, DSYNC));
        };
    }

    private static DiskFile openDirect(Path file, Set<OpenOption> options) throws IOException {
        Set<OpenOption> direct = new HashSet<>(options);
        direct.add(ExtendedOpenOption.DIRECT);
        FileChannel channel = null;
        try {
            channel = FileChannel.open(file, direct);
            // Reads nothing, but fails where the file system's blocks are larger than ours.
            channel.read(NO_BYTES.duplicate(), BLOCK_BYTES);
            return new RealFile(channel, true);
        } catch (IOException | UnsupportedOperationException refused) {
            if (channel != null) {
                channel.close();
            }
            // If the cause was something other than direct I/O, this meets it again.
            return new RealFile(FileChannel.open(file, options), false);
        }
    }

    @Override
    public boolean exists(Path path) throws IOException {
        try {
            path.getFileSystem().provider().checkAccess(path);
            return true;
        } catch (NoSuchFileException absent) {
            // Files.exists would also take an I/O error for absence.
            return false;
        }
    }

    @Override
    public List<String> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        }
    }

    @Override
    public void createFolder(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder);
        }
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(Path path) throws IOException {
        if (!largeDeletions.delete(path)) {
            Files.deleteIfExists(path);
        }
    }

    @Override
    public void syncFolder(Path folder) throws IOException {
        try (FileChannel channel = FileChannel.open(folder, READ)) {
            channel.force(true);
        }
    }

    @Override
    public long usableBytes(Path folder) throws IOException {
        // One system call, where Files.getFileStore reads the mount table; but it reports an error as 0.
        long bytes = folder.toFile().getUsableSpace();
        return bytes > 0 ? bytes : Files.getFileStore(folder).getUsableSpace();
    }

    @Override
    public long totalBytes(Path folder) {
        long bytes = folder.toFile().getTotalSpace();
        return bytes > 0 ? bytes : -1;
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        synchronized (heldLocks) {
            heldLocks.values().removeIf(held -> !held.isOpen());
            if (exists(file) && heldLocks.containsKey(file.toRealPath())) {
                return Optional.empty();
            }
            FileChannel channel = FileChannel.open(file, WRITE, CREATE);
            boolean locked = false;
            try {
                if (channel.tryLock() != null) {
                    heldLocks.put(file.toRealPath(), channel);
                    locked = true;
                }
            } finally {
                if (!locked) {
                    channel.close();
                }
            }
            return locked ? Optional.of(channel) : Optional.empty();
        }
    }

    private record RealFile(FileChannel channel, boolean direct) implements DiskFile {
        @Override
        public int read(ByteBuffer into, long position) throws IOException {
            int total = 0;
            while (into.hasRemaining()) {
                int count = channel.read(into, position + total);
                total += Math.max(count, 0);
                // A direct read stops inside a block only at the end of the file, and cannot go on from there.
                if (count < 0 || (direct && count % BLOCK_BYTES != 0)) {
                    break;
                }
            }
            return total;
        }

        @Override
        public void write(ByteBuffer from, long position) throws IOException {
            long next = position;
            while (from.hasRemaining()) {
                next += channel.write(from, next);
            }
        }

        @Override
        public long size() throws IOException {
            return channel.size();
        }

        @Override
        public void truncate(long size) throws IOException {
            channel.truncate(size);
        }

        @Override
        public void sync() throws IOException {
            channel.force(false);
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}
