package dev.millrace.runtime;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * A file that is read whole and replaced whole: after a crash it holds the old contents or the new. Calls block. On
 * disk it is the magic, the version, the contents, and a CRC32C of all three.
 */
@SuppressWarnings("ByteBufferBackingArray") // Every buffer here is a whole array of its own.
public final class CheckedFile {
    private static final int HEADER_BYTES = 2 * Integer.BYTES;
    private static final int OVERHEAD_BYTES = HEADER_BYTES + Integer.BYTES;
    private static final int FILE_BYTES_MAX = 1 << 30;

    private final Disk disk;
    private final Path path;
    private final int magic;
    private final int version;

    public CheckedFile(Disk disk, Path path, int magic, int version) {
        this.disk = disk;
        this.path = path;
        this.magic = magic;
        this.version = version;
    }

    /** Durable when it returns. A crash may leave a {@code .tmp} sibling, which the next write replaces. */
    public void write(ByteString contents) throws IOException {
        if (contents.size() > FILE_BYTES_MAX - OVERHEAD_BYTES) {
            throw new IOException(path + " cannot hold " + contents.size() + " bytes");
        }
        ByteBuffer bytes = ByteBuffer.allocate(OVERHEAD_BYTES + contents.size());
        contents.copyTo(bytes.putInt(magic).putInt(version));
        bytes.putInt(checksum(bytes)).flip();

        Path draft = path.resolveSibling(path.getFileName() + ".tmp");
        disk.delete(draft);
        try (DiskFile file = disk.open(draft, Disk.Mode.WRITE)) {
            file.write(bytes, 0);
            file.sync();
        }
        disk.rename(draft, path);
        disk.syncFolder(Objects.requireNonNullElse(path.getParent(), Path.of("")));
    }

    /**
     * Empty if there is no such file.
     *
     * @throws IOException also if the file is damaged, or of another kind or version
     */
    public Optional<ByteString> read() throws IOException {
        if (!disk.exists(path)) {
            return Optional.empty();
        }
        ByteBuffer bytes = readAll();
        if (bytes.getInt(0) != magic) {
            throw new IOException(String.format(
                    "%s is damaged or not Millrace's: it starts with %08x, not %08x", path, bytes.getInt(0), magic));
        }
        if (bytes.getInt(bytes.capacity() - Integer.BYTES) != checksum(bytes)) {
            throw new IOException(path + " is damaged: its checksum does not match");
        }
        int foundVersion = bytes.getInt(Integer.BYTES);
        if (foundVersion != version) {
            throw new IOException(path + " has format version " + foundVersion + " and this release reads version "
                    + version + ": run the release that wrote it");
        }
        return Optional.of(ByteString.copyFrom(bytes.array(), HEADER_BYTES, bytes.capacity() - OVERHEAD_BYTES));
    }

    private ByteBuffer readAll() throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            long size = file.size();
            if (size < OVERHEAD_BYTES || size > FILE_BYTES_MAX) {
                throw new IOException(path + " is damaged: it is " + size + " bytes long");
            }
            ByteBuffer bytes = ByteBuffer.allocate((int) size);
            file.read(bytes, 0);
            return bytes;
        }
    }

    private static int checksum(ByteBuffer file) {
        CRC32C crc = new CRC32C();
        crc.update(file.array(), 0, file.capacity() - Integer.BYTES);
        return (int) crc.getValue();
    }
}
