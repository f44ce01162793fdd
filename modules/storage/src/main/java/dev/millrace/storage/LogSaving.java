package dev.millrace.storage;

import dev.millrace.proto.storage.ManifestChanges;
import dev.millrace.proto.storage.SavedLog;
import java.util.List;

/** The side of a log that checkpoints use: what they are to write to its segments, and to the manifest. */
final class LogSaving {
    private final PartitionLog log;
    private final LogContents contents;
    private final LogLineage lineage;
    private final StoreParts store;
    private boolean changed;
    private boolean cut;

    LogSaving(PartitionLog log, LogContents contents, LogLineage lineage, StoreParts store) {
        this.log = log;
        this.contents = contents;
        this.lineage = lineage;
        this.store = store;
    }

    /** The next checkpoint is to save what is new. */
    void markChanged() {
        if (!changed) {
            changed = true;
            store.changes().addChanged(this);
        }
    }

    /** The next checkpoint is to save everything, since some of what earlier ones saved no longer holds. */
    void markCut() {
        cut = true;
        markChanged();
    }

    /** See {@link LogContents#endSegmentAt}. */
    void endSegmentAt(Segment part) {
        if (contents.endSegmentAt(part)) {
            markCut();
        }
    }

    /** Adds the log's share to the checkpoint with this number. A deleted log has none. */
    void drainInto(long checkpoint, List<SegmentWrite> writes, ManifestChanges.Builder manifest) {
        if (log.isDeleted()) {
            return;
        }
        writes.addAll(contents.planWrites(checkpoint, log.policy()));
        SavedLog.Builder saved = SavedLog.newBuilder()
                .setPartition(log.id().toProto())
                .setPartial(!cut)
                .setHighWatermark(log.highWatermark());
        Rolling.save(log.policy(), saved, store.sizes());
        contents.saveTo(saved);
        lineage.saveTo(saved);
        log.cleaning().saveTo(saved, checkpoint);
        manifest.addLogs(saved);
        changed = false;
        cut = false;
    }
}
