package dev.millrace.storage;

import dev.millrace.proto.storage.ManifestChanges;
import dev.millrace.proto.storage.ManifestExtent;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.runtime.Salvage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A manifest's records, kept in two files that are alike to the byte. Each record is intact if either has it. */
final class ManifestFiles {
    static final Pattern FILE_NAME = Pattern.compile("manifest-\\d+(\\.copy)?");

    private static final Logger LOG = LoggerFactory.getLogger(ManifestFiles.class);
    private static final int VERSION = 1;
    private static final int LENGTH_AT = 4;
    private static final int HEADER_BYTES = 8;
    private static final int OVERHEAD_BYTES = HEADER_BYTES + Integer.BYTES;

    private final Disk disk;
    private final Path folder;
    private final Runnable onHealed;

    ManifestFiles(Disk disk, Path folder, Runnable onHealed) {
        this.disk = disk;
        this.folder = folder;
        this.onHealed = onHealed;
    }

    /** Heals either file from the other on the way. */
    List<ManifestChanges> read(ManifestExtent extent) throws IOException {
        List<Path> paths = pathsOf(extent);
        int length = Math.toIntExact(extent.getLengthBytes());
        var copies = new ArrayList<Salvage>();
        for (Path path : paths) {
            copies.add(salvage(path, length));
        }
        var records = new ArrayList<ManifestChanges>();
        ByteBuffer whole = ByteBuffer.allocate(Sizes.wholeBlocks(length));
        while (whole.position() < length) {
            ByteBuffer record = intactRecordAt(whole.position(), copies, paths.get(0));
            records.add(parse(record, paths.get(0)));
            whole.put(record);
        }
        for (int i = 0; i < paths.size(); i++) {
            if (!copies.get(i).matches(whole.slice(0, length))) {
                heal(paths.get(i), whole.clear());
            }
        }
        return records;
    }

    /** Durable when it returns. Whatever lay past the extent is overwritten. */
    ManifestExtent append(ManifestExtent extent, ManifestChanges changes) throws IOException {
        int length = changes.getSerializedSize();
        if (length == 0) {
            return extent;
        }
        ByteBuffer record = ByteBuffer.allocate(OVERHEAD_BYTES + length);
        record.putInt(VERSION).putInt(length).put(changes.toByteArray());
        record.putInt(Checksums.of(record, 0, record.position()));
        ManifestExtent longer = extent.toBuilder()
                .setLengthBytes(extent.getLengthBytes() + record.capacity())
                .build();
        for (Path path : pathsOf(longer)) {
            try (DiskFile file = disk.open(path, Disk.Mode.WRITE)) {
                file.write(record.clear(), extent.getLengthBytes());
                file.sync();
            }
        }
        if (extent.getLengthBytes() == 0) {
            disk.syncFolder(folder);
        }
        return longer;
    }

    /** Removes the files of every other manifest. */
    void keepOnly(ManifestExtent extent) throws IOException {
        for (String name : disk.list(folder)) {
            if (FILE_NAME.matcher(name).matches() && !pathsOf(extent).contains(folder.resolve(name))) {
                disk.delete(folder.resolve(name));
            }
        }
    }

    private List<Path> pathsOf(ManifestExtent extent) {
        String name = "manifest-" + extent.getNumber();
        return extent.getLengthBytes() == 0 ? List.of() : List.of(folder.resolve(name), folder.resolve(name + ".copy"));
    }

    private Salvage salvage(Path path, int length) throws IOException {
        if (!disk.exists(path)) {
            return new Salvage(ByteBuffer.allocate(length), false);
        }
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            return Salvage.read(file, 0, length);
        }
    }

    private static ByteBuffer intactRecordAt(int position, List<Salvage> copies, Path path) throws IOException {
        for (Salvage copy : copies) {
            ByteBuffer bytes = copy.bytes();
            int room = bytes.limit() - position - OVERHEAD_BYTES;
            int length = room < 0 ? 0 : bytes.getInt(position + LENGTH_AT);
            int checkedBytes = HEADER_BYTES + length;
            if (length > 0
                    && length <= room
                    && bytes.getInt(position + checkedBytes) == Checksums.of(bytes, position, checkedBytes)) {
                return bytes.slice(position, OVERHEAD_BYTES + length);
            }
        }
        throw new DamagedFileException(path, "neither it nor its copy has the record at position " + position);
    }

    private static ManifestChanges parse(ByteBuffer record, Path path) throws IOException {
        if (record.getInt(0) != VERSION) {
            throw new OtherReleaseException(path, "format version " + record.getInt(0));
        }
        return ManifestChanges.parseFrom(record.slice(HEADER_BYTES, record.getInt(LENGTH_AT)));
    }

    /** Whole blocks, since a part of a bad sector cannot be written. The file's intact bytes stay as they are. */
    private void heal(Path path, ByteBuffer blocks) throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.WRITE)) {
            if (blocks.limit() - Sizes.wholeBlocks((int) Math.min(file.size(), blocks.limit()))
                    > disk.usableBytes(folder)) {
                LOG.warn("{} is short, and the disk has no room to restore it. Its twin serves meanwhile", path);
                return;
            }
            file.write(blocks, 0);
            file.sync();
        }
        disk.syncFolder(folder);
        LOG.warn("{} was damaged, and has been restored from its twin", path);
        onHealed.run();
    }
}
