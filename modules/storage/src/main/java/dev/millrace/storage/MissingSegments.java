package dev.millrace.storage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells, for an {@link Inspector}, the segments that are lost from those that their node has removed. It removes one
 * after a checkpoint that does not name it; or on a full disk, once the journal or the head has its deletion.
 */
final class MissingSegments {
    private final UnchangingDisk disk;
    private final ByteBuffer scratch;
    private final Findings findings;
    private final List<Segment> missing = new ArrayList<>();

    MissingSegments(UnchangingDisk disk, ByteBuffer scratch, Findings findings) {
        this.disk = disk;
        this.scratch = scratch;
        this.findings = findings;
    }

    void add(Segment segment) {
        missing.add(segment);
    }

    /** Judges those added since the last call, all of which are of this store. */
    void report(Path store) throws IOException {
        if (missing.isEmpty()) {
            return;
        }
        // In this order: an entry that is overwritten meanwhile has gone into a checkpoint.
        Map<String, Long> starts = journalledStarts(LastCheckpoint.read(disk, store));
        LastCheckpoint latest = LastCheckpoint.read(disk, store);
        for (Segment segment : missing) {
            long start = starts.getOrDefault(Inspector.nameOf(segment.folder()), 0L);
            if (latest.ruin() == null && (segment.endOffset() <= start || latest.find(segment) == null)) {
                findings.note(segment.file(), "the node has deleted or compacted it meanwhile, so it was not read");
            } else {
                findings.damage(
                        segment.file(),
                        "it is missing, with the offsets from " + segment.baseOffset() + " to "
                                + (segment.endOffset() - 1));
            }
        }
        missing.clear();
    }

    /** By log, the offset below which the journal or the head has dropped all that the checkpoint holds. */
    private Map<String, Long> journalledStarts(LastCheckpoint checkpoint) throws IOException {
        Map<String, Long> starts = new HashMap<>();
        Removals.namedIn(checkpoint.head()).forEach((id, start) -> starts.put(id.toString(), start));
        if (checkpoint.needsJournal() && disk.exists(checkpoint.journal())) {
            try (var journal = new JournalReplay(
                    disk, checkpoint.journal(), checkpoint.head().getJournal(), scratch)) {
                journal.replayInto(entry -> starts.merge(entry.log().toString(), startAfter(entry), Math::max));
            }
        }
        return starts;
    }

    private static long startAfter(FrameFormat.Entry entry) {
        return switch (entry.type()) {
            case FrameFormat.DELETE_BEFORE -> entry.body().getLong(0);
            case FrameFormat.DELETE, FrameFormat.RESTART -> Long.MAX_VALUE;
            default -> 0;
        };
    }
}
