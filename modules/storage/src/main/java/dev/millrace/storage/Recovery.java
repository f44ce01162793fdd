package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings a store's logs back: from the last checkpoint, and then from the journal. It blocks. */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    private static final Pattern LOG_FOLDER_NAME = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}+){4}-\\d+");

    private final Disk disk;
    private final DataFolder folder;
    private final Manifest manifest;
    private final ByteBuffer scratch;

    Recovery(Disk disk, DataFolder folder, Manifest manifest, Sizes sizes) {
        this.disk = disk;
        this.folder = folder;
        this.manifest = manifest;
        this.scratch = Disk.allocate(sizes.transferBytes());
    }

    /** Refuses a folder that has lost the checkpoint or the journal, before anything is made in their place. */
    void requireFilesPresent() throws IOException {
        if (manifest.head().getNumber() == 0) {
            if (!logFolders().isEmpty() || JournalReplay.wasUsed(disk, folder.journalFile(), scratch)) {
                throw new DamagedFileException(
                        Manifest.headIn(folder.path()), "it is missing, though the folder holds data");
            }
        } else if (!manifest.head().getStoppedCleanly()) {
            DamagedFileException.requireExists(disk, folder.journalFile());
        }
    }

    /** Replayed changes are made like new ones, and are in memory only until the store's first checkpoint. */
    void restoreInto(LogTable logs) throws IOException {
        CheckpointHead head = manifest.head();
        manifest.load().forEach((id, log) -> logs.restore(id, log.whole()));
        reconcileFiles(logs);
        if (head.getNumber() > 0 && !head.getStoppedCleanly()) {
            try (var journal = new JournalReplay(disk, folder.journalFile(), head.getJournal(), scratch)) {
                long frames = journal.replayInto(entry -> apply(entry, logs));
                LOG.info("{} was not closed; replayed {} frames of its journal", folder.path(), frames);
            }
        }
    }

    private void apply(FrameFormat.Entry entry, LogTable logs) throws IOException {
        switch (entry.type()) {
            case FrameFormat.APPEND -> logs.get(entry.log()).append(Batch.at(entry.body(), 0));
            case FrameFormat.TRUNCATE ->
                logs.get(entry.log()).cutAt(entry.body().getLong(0));
            case FrameFormat.DELETE -> logs.delete(entry.log());
            default ->
                throw new IOException(folder.journalFile() + " has an entry of type " + entry.type()
                        + ", which this release cannot read. Start the release that wrote it");
        }
    }

    /** Checks that the checkpoint's segments are there, and only then removes the files that it does not name. */
    private void reconcileFiles(LogTable logs) throws IOException {
        var strays = new LinkedHashSet<Path>();
        Set<Path> strayFolders = logFolders();
        for (Path logFolder : strayFolders) {
            for (String name : disk.list(logFolder)) {
                if (Segment.FILE_NAME.matcher(name).matches()) {
                    strays.add(logFolder.resolve(name));
                }
            }
        }
        for (PartitionLog log : logs.all()) {
            List<Segment> segments = log.segments();
            for (Segment segment : segments) {
                if (!strays.remove(segment.file())) {
                    throw new DamagedFileException(segment.file(), "it is missing");
                }
                strays.remove(segment.indexFile());
                strayFolders.remove(segment.folder());
            }
            if (!segments.isEmpty()) {
                requireWhole(segments.get(segments.size() - 1));
            }
        }
        for (Path file : strays) {
            disk.delete(file);
        }
        for (Path logFolder : strayFolders) {
            if (disk.list(logFolder).isEmpty()) {
                disk.delete(logFolder);
            }
        }
        manifest.sweep();
    }

    private void requireWhole(Segment segment) throws IOException {
        try (DiskFile file = disk.open(segment.file(), Disk.Mode.READ)) {
            if (file.size() < segment.lengthBytes()) {
                throw new DamagedFileException(
                        segment.file(), "it has " + file.size() + " bytes, and should have " + segment.lengthBytes());
            }
        }
    }

    private Set<Path> logFolders() throws IOException {
        var folders = new LinkedHashSet<Path>();
        for (String name : disk.list(folder.logsFolder())) {
            if (LOG_FOLDER_NAME.matcher(name).matches()) {
                folders.add(folder.logsFolder().resolve(name));
            }
        }
        return folders;
    }
}
