package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import dev.millrace.runtime.CheckedFile;
import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a store's files from outside the node, which may be running: it takes no lock, and changes nothing. A file in
 * its data folder is held against the manifest; one that was copied elsewhere, only against itself.
 *
 * <p>Calls block, and take absolute paths. Damage goes to the {@link Findings}. An exception means that the check could
 * not be made, and says why.
 */
public final class Inspector {
    private static final int TRANSFER_BYTES = 1 << 20;
    private static final Pattern JOURNAL_NAME = Pattern.compile("journal(-.*)?");
    private static final Pattern KAFKA_NAME = Pattern.compile("\\d{20}\\.(log|index|timeindex|txnindex|snapshot)");

    private final UnchangingDisk disk;
    private final Findings findings;
    private final ByteBuffer scratch = Disk.allocate(TRANSFER_BYTES);
    private final MissingSegments missing;
    private final SegmentFiles segments;

    public Inspector(Disk disk, Findings findings) {
        this.disk = new UnchangingDisk(disk);
        this.findings = findings;
        this.missing = new MissingSegments(this.disk, scratch, findings);
        this.segments = new SegmentFiles(this.disk, scratch, missing, findings);
    }

    /** A segment, an index or a journal. A segment is checked with its index, but an index only by its checksums. */
    public void readFile(Path file) throws IOException {
        String name = nameOf(file);
        Path parent = parentOf(file);
        if (file.equals(DataFolder.journalIn(parent)) && isStore(parent)) {
            readJournal(file, readCheckpoint(parent));
        } else if (Segment.FILE_NAME.matcher(name).matches()) {
            segments.read(file, checkpointAbove(parent));
        } else if (KAFKA_NAME.matcher(name).matches()) {
            throw new IOException(file + " is named like a file of Kafka's, which kafka-dump-log.sh reads");
        } else {
            readByContents(file);
        }
    }

    /** A partition's folder, a data folder, or the folder that holds that, which is the one in {@code log.dirs}. */
    public void readFolder(Path folder) throws IOException {
        Path store = isStore(folder) ? folder : DataFolder.pathIn(folder);
        if (isStore(store)) {
            readStore(store);
            return;
        }
        LastCheckpoint checkpoint = checkpointAbove(folder);
        if (checkpoint == null && segmentsIn(folder).isEmpty()) {
            throw new IOException(folder + " is neither a data folder nor a partition's: it has no checkpoint, and no"
                    + " segment. Name the folder in log.dirs, or one under its millrace/logs");
        }
        readLog(folder, checkpoint);
        if (checkpoint != null) {
            missing.report(checkpoint.folder());
        }
    }

    private void readStore(Path store) throws IOException {
        readIdentity(store);
        LastCheckpoint checkpoint = readCheckpoint(store);
        readJournal(DataFolder.journalIn(store), checkpoint);
        Path logs = DataFolder.logsIn(store);
        Iterable<String> names =
                checkpoint != null ? checkpoint.logs().keySet() : disk.exists(logs) ? disk.list(logs) : List.of();
        for (String name : names) {
            if (Recovery.LOG_FOLDER_NAME.matcher(name).matches()) {
                readLog(logs.resolve(name), checkpoint);
            }
        }
        missing.report(store);
    }

    private void readIdentity(Path store) throws IOException {
        Path path = DataFolder.identityIn(store);
        CheckedFile file = DataFolder.identityFile(disk, store);
        try {
            if (file.read().isEmpty()) {
                findings.damage(path, "it is missing");
            } else if (file.wasHealed()) {
                reportHalfDamaged(path);
            }
        } catch (CheckedFile.DamagedException e) {
            findings.damage(path, "neither of its two copies is intact");
        }
    }

    /** Null if it is beyond use. */
    private @Nullable LastCheckpoint readCheckpoint(Path store) throws IOException {
        LastCheckpoint checkpoint = LastCheckpoint.read(disk, store);
        checkpoint.halfDamaged().forEach(this::reportHalfDamaged);
        if (checkpoint.ruin() == null) {
            return checkpoint;
        }
        findings.damage(store, checkpoint.ruin() + ". A node that starts here sets all its partitions aside");
        return null;
    }

    private void reportHalfDamaged(Path file) {
        findings.damage(file, "one of two copies is not intact. The node restores it from the other when it starts");
    }

    private void readJournal(Path file, @Nullable LastCheckpoint checkpoint) throws IOException {
        var check = new JournalCheck(disk, file, scratch, findings);
        if (checkpoint != null) {
            check.run(checkpoint);
        } else if (!disk.exists(file) || !check.runAlone()) {
            findings.note(file, "it holds no frame");
        }
    }

    private void readLog(Path folder, @Nullable LastCheckpoint checkpoint) throws IOException {
        if (checkpoint == null) {
            for (Path file : segmentsIn(folder)) {
                segments.read(file, null);
            }
            return;
        }
        SavedLog log = checkpoint.logs().get(nameOf(folder));
        if (log == null) {
            findings.note(folder, "the last checkpoint has no such log, so nothing in the folder counts");
            return;
        }
        findings.log(log);
        segments.readAll(nameOf(folder), checkpoint);
    }

    private void readByContents(Path file) throws IOException {
        ByteBuffer start;
        try (var reader = new BlockReader(disk, file, scratch, 0)) {
            start = reader.read(0, Batch.HEADER_BYTES);
        }
        if (start.limit() == 0) {
            throw new IOException(file + " is empty");
        }
        if (JOURNAL_NAME.matcher(nameOf(file)).matches()
                || FrameFormat.generationOf(start).isPresent()) {
            if (!new JournalCheck(disk, file, scratch, findings).runAlone()) {
                throw new IOException(file + " holds no frame: it is not a journal, or was never written to");
            }
        } else if (!segments.readRenamed(file)) {
            throw new IOException(file + " is not a segment, an index under its own name, or a journal"
                    + (isStore(parentOf(file)) ? ". To check the other files of a data folder, name the folder" : ""));
        }
    }

    /** The checkpoint of the store that has this among its logs' folders. */
    private @Nullable LastCheckpoint checkpointAbove(Path logFolder) throws IOException {
        Path store = parentOf(parentOf(logFolder));
        boolean isInStore = Recovery.LOG_FOLDER_NAME.matcher(nameOf(logFolder)).matches()
                && DataFolder.logsIn(store).equals(parentOf(logFolder))
                && isStore(store);
        return isInStore ? readCheckpoint(store) : null;
    }

    /** By names alone, and by any two of them, since each may be what is damaged. */
    private boolean isStore(Path folder) throws IOException {
        int found = 0;
        for (Path part : List.of(Manifest.headIn(folder), DataFolder.identityIn(folder), DataFolder.logsIn(folder))) {
            found += disk.exists(part) ? 1 : 0;
        }
        return found >= 2;
    }

    private List<Path> segmentsIn(Path folder) throws IOException {
        return disk.list(folder).stream()
                .filter(name -> Segment.FILE_NAME.matcher(name).matches() && name.endsWith(".log"))
                .map(folder::resolve)
                .toList();
    }

    static String nameOf(Path path) {
        return String.valueOf(path.getFileName());
    }

    static Path parentOf(Path path) {
        return Objects.requireNonNullElse(path.getParent(), path);
    }
}
