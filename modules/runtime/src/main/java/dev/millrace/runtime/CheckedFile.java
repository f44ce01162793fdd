package dev.millrace.runtime;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A small file that is read whole and replaced whole: after a crash it holds the old contents or the new, and it
 * outlives damage to any one block. Calls block.
 *
 * <p>On disk it is two copies, each of the magic, the version, the length, the contents, a CRC32C of all four, and zeros
 * up to a whole block. The first copy counts if it is intact.
 */
public final class CheckedFile {
    /** Neither copy is intact. */
    public static final class DamagedException extends IOException {
        private static final long serialVersionUID = 1;

        private DamagedException(Path path) {
            super(path + " is damaged: neither of its two copies is intact");
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(CheckedFile.class);
    private static final int VERSION_AT = 4;
    private static final int LENGTH_AT = 8;
    private static final int HEADER_BYTES = 12;
    private static final int OVERHEAD_BYTES = HEADER_BYTES + Integer.BYTES;
    private static final int COPY_BYTES_MAX = 1 << 29;

    private final Disk disk;
    private final Path path;
    private final int magic;
    private final int version;
    private boolean healed;

    public CheckedFile(Disk disk, Path path, int magic, int version) {
        this.disk = disk;
        this.path = path;
        this.magic = magic;
        this.version = version;
    }

    /**
     * Durable when it returns. Contents that take as many blocks as the last ones need no free space. A crash may leave
     * a {@code .tmp} sibling, which does no harm.
     */
    public void write(ByteString contents) throws IOException {
        if (contents.size() > COPY_BYTES_MAX - OVERHEAD_BYTES) {
            throw new IOException(path + " cannot hold " + contents.size() + " bytes");
        }
        store(encode(contents), 0);
    }

    /**
     * Empty if there is no such file. The contents are written back before they are returned: that heals a damaged
     * copy, and after a kill or a failed sync nothing else shows that what was read is on the disk.
     *
     * @throws DamagedException if it cannot be healed
     * @throws IOException also if it is of another version
     */
    public Optional<ByteString> read() throws IOException {
        if (!disk.exists(path)) {
            return Optional.empty();
        }
        Salvage found = readAll();
        ByteBuffer bytes = found.bytes();
        int secondAt = bytes.limit() / 2;
        Optional<ByteString> first = decode(bytes);
        Optional<ByteString> second = decode(bytes.slice(secondAt, secondAt));
        ByteString contents = first.or(() -> second).orElseThrow(() -> new DamagedException(path));
        // If they differ, a write stopped after the first, which may be unsynced: only the second is sure to be whole.
        boolean reliesOnFirst = first.isPresent() && (second.isEmpty() || second.equals(first));
        store(encode(contents), reliesOnFirst ? 1 : 0);
        if (first.isEmpty() || second.isEmpty() || !found.wasReadable()) {
            LOG.warn("One of the two copies in {} was damaged or torn, and has been restored from the other", path);
            healed = true;
        }
        return Optional.of(contents);
    }

    /** Whether a {@link #read} has had to restore a copy. */
    public boolean wasHealed() {
        return healed;
    }

    private Salvage readAll() throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            return Salvage.read(file, 0, (int) Math.min(file.size(), 2L * COPY_BYTES_MAX));
        }
    }

    /** One copy is synced before the other is touched, so a crash tears at most the one that can be spared. */
    private void store(ByteBuffer copy, int spareCopy) throws IOException {
        if (disk.exists(path)) {
            try (DiskFile file = disk.open(path, Disk.Mode.WRITE)) {
                if (file.size() == 2L * copy.limit()) {
                    file.write(copy.duplicate(), (long) spareCopy * copy.limit());
                    file.sync();
                    file.write(copy.duplicate(), (1L - spareCopy) * copy.limit());
                    file.sync();
                    return;
                }
            }
        }
        replace(copy);
    }

    private void replace(ByteBuffer copy) throws IOException {
        Path draft = path.resolveSibling(path.getFileName() + ".tmp");
        disk.delete(draft);
        try (DiskFile file = disk.open(draft, Disk.Mode.WRITE)) {
            file.write(copy.duplicate(), 0);
            file.write(copy.duplicate(), copy.limit());
            file.sync();
        }
        disk.rename(draft, path);
        disk.syncFolder(Objects.requireNonNullElse(path.getParent(), Path.of("")));
    }

    private ByteBuffer encode(ByteString contents) {
        int blocks = (OVERHEAD_BYTES + contents.size() + Disk.BLOCK_BYTES - 1) / Disk.BLOCK_BYTES;
        ByteBuffer copy = ByteBuffer.allocate(blocks * Disk.BLOCK_BYTES);
        contents.copyTo(copy.putInt(magic).putInt(version).putInt(contents.size()));
        return copy.putInt(checksum(copy, copy.position())).clear();
    }

    /** The version is looked at last, so that damage is never taken for another release, nor the reverse. */
    private Optional<ByteString> decode(ByteBuffer copy) throws IOException {
        int room = copy.limit() - OVERHEAD_BYTES;
        int length = room < 0 ? -1 : copy.getInt(LENGTH_AT);
        if (length < 0
                || length > room
                || copy.getInt(0) != magic
                || copy.getInt(HEADER_BYTES + length) != checksum(copy, HEADER_BYTES + length)) {
            return Optional.empty();
        }
        if (copy.getInt(VERSION_AT) != version) {
            throw new IOException(path + " has format version " + copy.getInt(VERSION_AT)
                    + " and this release reads version " + version + ": run the release that wrote it");
        }
        return Optional.of(ByteString.copyFrom(copy.slice(HEADER_BYTES, length)));
    }

    private static int checksum(ByteBuffer copy, int length) {
        CRC32C crc = new CRC32C();
        crc.update(copy.slice(0, length));
        return (int) crc.getValue();
    }
}
