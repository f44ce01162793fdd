package dev.millrace.storage;

import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.JournalMark;
import dev.millrace.runtime.CheckedFile;
import dev.millrace.runtime.Disk;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings a store's logs back: from the last checkpoint, and then from the journal. Whatever damage has cost, each log is
 * one that it once was, and the loss is in {@link DataFolder#lostLogs} before anything is changed. It blocks.
 */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    static final Pattern LOG_FOLDER_NAME = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}+){4}-\\d+");
    private static final int NAMED_LOGS_MAX = 100;
    private static final String WHAT_FOLLOWS = "They are copied back from other replicas; a partition that has no other"
            + " complete replica stays offline until an unclean election. Check this disk";

    private final Disk disk;
    private final DataFolder folder;
    private final Sizes sizes;
    private final RecoveryMeters meters;
    private final Manifest manifest;
    private final Quarantine quarantine;
    private final ByteBuffer scratch;
    private Map<PartitionId, MergedLog> savedLogs = Map.of();

    Recovery(Disk disk, DataFolder folder, Sizes sizes, MeterRegistry registry) {
        this.disk = disk;
        this.folder = folder;
        this.sizes = sizes;
        this.meters = RecoveryMeters.in(registry);
        this.manifest = new Manifest(disk, folder.path(), sizes.manifestSlackBytes(), meters.healedFiles()::increment);
        this.quarantine = new Quarantine(disk, folder);
        this.scratch = Disk.allocate(sizes.transferBytes());
    }

    /** The first step. The manifest is an empty one if the folder is new, or if its own is beyond repair. */
    Manifest openManifest() throws IOException {
        if (folder.wasHealed()) {
            meters.healedFiles().increment();
        }
        if (quarantine.isTakingStore()) {
            startOver("An earlier start found the checkpoint or the manifest beyond repair");
        } else if (isNew()) {
            manifest.create();
        } else {
            try {
                savedLogs = manifest.open();
            } catch (DamagedFileException | CheckedFile.DamagedException e) {
                startOver(String.valueOf(e.getMessage()));
            }
        }
        folder.recordStore();
        return manifest;
    }

    /**
     * The second step, before the journal is grown or written. Replayed changes are made like new ones, and are in
     * memory only until the store's first checkpoint.
     */
    void restoreInto(LogTable logs) throws IOException {
        savedLogs.forEach((id, log) -> logs.restore(id, log.whole()));
        reconcileFiles(logs);
        CheckpointHead head = manifest.head();
        if (head.getNumber() > 0 && !head.getStoppedCleanly()) {
            replay(head.getJournal(), logs);
        }
        Removals.finish(head, logs);
    }

    private boolean isNew() throws IOException {
        return !folder.hasStore()
                && !disk.exists(Manifest.headIn(folder.path()))
                && logFolders().isEmpty();
    }

    /** Without a manifest, nothing tells which bytes of the segments count. */
    private void startOver(String damage) throws IOException {
        folder.recordLost(LostLogs.ALL);
        String partitions =
                describe(logFolders().stream().map(Path::getFileName).toList());
        quarantine.takeStore(sizes.journalBytes());
        manifest.create();
        Path kept = quarantine.finishStore();
        meters.lostStores().increment();
        LOG.error(
                "{}. This node starts without any of its partitions: {}. {}. The old files take up room in {} until"
                        + " you delete them",
                damage,
                partitions,
                WHAT_FOLLOWS,
                kept);
    }

    private void replay(JournalMark mark, LogTable logs) throws IOException {
        var replayed = new ReplayedLogs(logs, folder.journalFile());
        JournalReplay.Outcome outcome;
        try (var journal = new JournalReplay(disk, folder.journalFile(), mark, scratch)) {
            outcome = journal.replayInto(replayed);
        }
        LOG.info("{} was not closed; replayed {} frames of its journal", folder.path(), outcome.frames());
        meters.replayedFrames().increment((double) outcome.frames());
        if (outcome.gap().isPresent()) {
            folder.recordLost(LostLogs.ALL);
            reportJournal(mark, outcome.gap().get() + ". That may concern any partition", logs.ids());
        } else if (!replayed.stoppedShort().isEmpty()) {
            folder.recordLost(new LostLogs(false, replayed.stoppedShort()));
            reportJournal(mark, "the checksum of a batch does not match", replayed.stoppedShort());
        }
    }

    private void reportJournal(JournalMark mark, String evidence, Collection<PartitionId> ids) throws IOException {
        meters.lostLogs().increment(ids.size());
        LOG.error(
                "{} is damaged: {}. The latest records may be missing here from: {}. {}. {}",
                folder.journalFile(),
                evidence,
                describe(ids),
                WHAT_FOLLOWS,
                quarantine.keepJournal(mark.getGeneration(), scratch));
    }

    private static String describe(Collection<?> logs) {
        int unnamed = logs.size() - NAMED_LOGS_MAX;
        return logs.stream().limit(NAMED_LOGS_MAX).toList() + (unnamed > 0 ? " and " + unnamed + " more" : "");
    }

    /** Marks the checkpoint's segments that are missing or short, and removes the files that it does not name. */
    private void reconcileFiles(LogTable logs) throws IOException {
        SegmentRollCall.take(disk, logs);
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
            for (Segment segment : log.segments()) {
                strays.remove(segment.file());
                strays.remove(segment.indexFile());
                strayFolders.remove(segment.folder());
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
