package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.records.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Applies journal entries to logs. A log stops short of a damaged batch, and so stays a log that it once was. */
final class ReplayedLogs implements JournalReplay.Target {
    private final LogTable logs;
    private final Path journal;
    private final Set<PartitionId> stoppedShort = new LinkedHashSet<>();

    ReplayedLogs(LogTable logs, Path journal) {
        this.logs = logs;
        this.journal = journal;
    }

    @Override
    public void apply(FrameFormat.Entry entry) throws IOException {
        PartitionId id = entry.log();
        switch (entry.type()) {
            case FrameFormat.APPEND, FrameFormat.APPEND_AFTER_BYPASS -> {
                if (followsLostBypass(entry)) {
                    return;
                }
                if (!entry.isIntact()) {
                    stoppedShort.add(id);
                } else if (!stoppedShort.contains(id)) {
                    logs.get(id).append(Batch.at(entry.body(), 0));
                }
            }
            case FrameFormat.TRUNCATE -> {
                long end = entry.body().getLong(0);
                if (end <= logs.get(id).end()) {
                    cutExactly(logs.get(id), end);
                    stoppedShort.remove(id); // Whatever was missing has been cut.
                }
            }
            case FrameFormat.DELETE_BEFORE -> {
                // It lies past the end if batches before it were lost, or bypassed the journal in vain.
                Log log = logs.get(id);
                log.deleteBefore(Math.min(entry.body().getLong(0), log.end()));
            }
            case FrameFormat.RESTART -> {
                logs.get(id).restartAt(FrameFormat.originIn(entry.body()));
                stoppedShort.remove(id);
            }
            case FrameFormat.REMOVAL_BOUND ->
                logs.get(id).setRemovalBound(entry.body().getLong(0));
            case FrameFormat.DELETE -> {
                logs.delete(id);
                stoppedShort.remove(id);
            }
            default -> throw new OtherReleaseException(journal, "an entry of type " + entry.type());
        }
    }

    /** If the cut followed a swap that was never committed, it may fall inside one of the old files' fillers. */
    private static void cutExactly(PartitionLog log, long end) throws IOException {
        int leaderEpoch = log.leaderEpochAt(end - 1);
        log.cutAt(end);
        if (log.end() < end) {
            log.append(Batch.filler(log.end(), end, leaderEpoch, Batch.NO_TIMESTAMP));
        }
    }

    /**
     * The checkpoint of the batches before it never committed, so neither they nor this one were ever called durable.
     * The offset can be trusted even in a damaged batch, since the frame's checksum covers it.
     */
    private boolean followsLostBypass(FrameFormat.Entry entry) {
        return entry.type() == FrameFormat.APPEND_AFTER_BYPASS
                && Batch.at(entry.body(), 0).baseOffset()
                        > logs.get(entry.log()).end();
    }

    /** The logs that lack batches which the journal was given. */
    List<PartitionId> stoppedShort() {
        return List.copyOf(stoppedShort);
    }
}
