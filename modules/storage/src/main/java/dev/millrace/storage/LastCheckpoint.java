package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.runtime.CheckedFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a data folder has committed, as seen from outside the node, which may be running.
 *
 * @param logs by the names of their folders
 * @param halfDamaged the files that a node would restore from their other copies
 * @param ruin why nothing can be read, if so
 */
record LastCheckpoint(
        Path folder,
        CheckpointHead head,
        Map<String, SavedLog> logs,
        List<Path> halfDamaged,
        @Nullable String ruin) {
    private static final int TRIES = 10;

    /** A read that meets a node's write looks like damage, so a flaw counts only if it stays. */
    static LastCheckpoint read(UnchangingDisk disk, Path folder) throws IOException {
        LastCheckpoint earlier = null;
        for (int tries = 0; tries < TRIES; tries++) {
            LastCheckpoint found = readOnce(disk, folder);
            if (found.isFlawless() || (earlier != null && found.hasFlawsOf(earlier))) {
                return found;
            }
            earlier = found;
        }
        throw new IOException("The checkpoint in " + folder + " changes faster than it can be read. Try again");
    }

    Path journal() {
        return DataFolder.journalIn(folder);
    }

    /** Whether recovery would replay the journal. */
    boolean needsJournal() {
        return head.getNumber() > 0 && !head.getStoppedCleanly();
    }

    List<Segment> segmentsOf(String logName) {
        Path logFolder = DataFolder.logsIn(folder).resolve(logName);
        return logs.getOrDefault(logName, SavedLog.getDefaultInstance()).getSegmentsList().stream()
                .map(saved -> Segment.of(logFolder, saved))
                .toList();
    }

    /** The committed segment that has this one's file. */
    @Nullable
    Segment find(Segment wanted) {
        return segmentsOf(Inspector.nameOf(wanted.folder())).stream()
                .filter(wanted::isSameFileAs)
                .findFirst()
                .orElse(null);
    }

    private boolean isFlawless() {
        return ruin == null && halfDamaged.isEmpty();
    }

    private boolean hasFlawsOf(LastCheckpoint other) {
        return halfDamaged.equals(other.halfDamaged) && Objects.equals(ruin, other.ruin);
    }

    private static LastCheckpoint readOnce(UnchangingDisk disk, Path folder) throws IOException {
        var halfDamaged = new ArrayList<Path>();
        var manifest = new Manifest(disk, folder, 0, () -> halfDamaged.add(disk.lastSpared()));
        var logs = new LinkedHashMap<String, SavedLog>();
        String ruin = null;
        try {
            manifest.open().forEach((id, log) -> logs.put(id.toString(), log.whole()));
        } catch (DamagedFileException | CheckedFile.DamagedException e) {
            ruin = e.getMessage();
        }
        return new LastCheckpoint(folder, manifest.head(), logs, halfDamaged, ruin);
    }
}
