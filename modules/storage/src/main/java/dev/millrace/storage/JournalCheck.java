package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;

/** Reads a journal for an {@link Inspector}: lists one run's frames, oldest first, and judges them as recovery would. */
final class JournalCheck {
    private static final int TRIES = 5;

    private final UnchangingDisk disk;
    private final Path path;
    private final ByteBuffer scratch;
    private final Findings findings;

    JournalCheck(UnchangingDisk disk, Path path, ByteBuffer scratch, Findings findings) {
        this.disk = disk;
        this.path = path;
        this.scratch = scratch;
        this.findings = findings;
    }

    /** A data folder's journal. Only the frames since its last checkpoint matter. */
    void run(LastCheckpoint checkpoint) throws IOException {
        CheckpointHead head = checkpoint.head();
        if (disk.exists(path)) {
            try (var file = new JournalReader(disk, path, scratch, Long.MAX_VALUE)) {
                findings.file(path, file.size());
                long generation = head.getJournal().getGeneration();
                for (Map.Entry<Long, Long> frame :
                        positionsBySequence(file, generation).entrySet()) {
                    boolean isLive = frame.getKey() >= head.getJournal().getSequence();
                    list(file, generation, frame, isLive ? "live" : "checkpointed");
                }
            }
        }
        if (checkpoint.needsJournal()) {
            judge(checkpoint);
        } else {
            findings.note(path, "nothing in it is needed, since the last checkpoint holds everything");
        }
    }

    /** A journal with no checkpoint to say which frames should be there. False if it has none. */
    boolean runAlone() throws IOException {
        try (var file = new JournalReader(disk, path, scratch, Long.MAX_VALUE)) {
            OptionalLong found = firstGeneration(file);
            if (found.isEmpty()) {
                return false;
            }
            long generation = found.getAsLong();
            findings.file(path, file.size());
            findings.note(path, "no checkpoint says which frames should be there, so a lost frame goes unnoticed");
            SortedMap<Long, Long> frames = positionsBySequence(file, generation);
            for (Map.Entry<Long, Long> frame : frames.entrySet()) {
                if (!list(file, generation, frame, "unknown")) {
                    String flaw = "frame " + frame.getKey() + ", at position " + frame.getValue() + ", is not intact";
                    if (frame.getKey().equals(frames.lastKey())) {
                        findings.note(path, flaw + ". It is the last, so its write may have been torn");
                    } else {
                        findings.damage(path, flaw);
                    }
                }
            }
            if (file.size() % Disk.BLOCK_BYTES != 0) {
                findings.damage(path, "it is cut short: its " + file.size() + " bytes are not whole blocks");
            }
            return true;
        }
    }

    /** A running node overwrites the frames that a later checkpoint has freed, so a flaw counts only if it stays. */
    private void judge(LastCheckpoint first) throws IOException {
        List<String> earlier = List.of();
        for (int tries = 0; tries < TRIES; tries++) {
            LastCheckpoint latest = LastCheckpoint.read(disk, first.folder());
            List<String> flaws = latest.needsJournal() ? replay(latest.head()) : List.of();
            if (flaws.isEmpty() || flaws.equals(earlier)) {
                flaws.forEach(flaw -> findings.damage(path, flaw));
                return;
            }
            earlier = flaws;
        }
        throw new IOException(path + " changes faster than it can be read. Try again, or stop the node");
    }

    private List<String> replay(CheckpointHead head) throws IOException {
        if (!disk.exists(path)) {
            return List.of("it is missing");
        }
        var flaws = new ArrayList<String>();
        try (var journal = new JournalReplay(disk, path, head.getJournal(), scratch)) {
            JournalReplay.Outcome outcome = journal.replayInto(entry -> {
                if (!entry.isIntact()) {
                    flaws.add("the batch for offset "
                            + Batch.at(entry.body(), 0).baseOffset() + " of " + entry.log() + " fails its checksum");
                }
            });
            outcome.gap().ifPresent(flaws::add);
        }
        return flaws;
    }

    private static OptionalLong firstGeneration(JournalReader file) throws IOException {
        OptionalLong generation = OptionalLong.empty();
        for (long start = 0, size = file.size(); start < size && generation.isEmpty(); start += Disk.BLOCK_BYTES) {
            generation = FrameFormat.generationOf(file.read(start, FrameFormat.HEADER_BYTES));
        }
        return generation;
    }

    private SortedMap<Long, Long> positionsBySequence(JournalReader file, long generation) throws IOException {
        var positions = new TreeMap<Long, Long>();
        for (long start = 0, size = file.size(); start < size; start += Disk.BLOCK_BYTES) {
            Optional<FrameFormat.Header> header = headerAt(file, start, generation);
            if (header.isPresent()) {
                positions.put(header.get().sequence(), start);
            }
        }
        return positions;
    }

    private Optional<FrameFormat.Header> headerAt(JournalReader file, long start, long generation) throws IOException {
        Optional<FrameFormat.Header> header =
                FrameFormat.header(file.read(start, FrameFormat.HEADER_BYTES), generation);
        if (header.isPresent() && !header.get().isReadable()) {
            throw new OtherReleaseException(
                    path, "format version " + header.get().version());
        }
        return header;
    }

    /** Whether the frame is intact. One that has been overwritten since it was found is left out. */
    private boolean list(JournalReader file, long generation, Map.Entry<Long, Long> frame, String state)
            throws IOException {
        long start = frame.getValue();
        FrameFormat.Header header = headerAt(file, start, generation).orElse(null);
        if (header == null || header.sequence() != frame.getKey()) {
            return true;
        }
        ByteBuffer bytes = file.read(start, Math.min(header.lengthBytes(), FrameFormat.MAX_FRAME_BYTES));
        Optional<List<FrameFormat.Entry>> entries =
                bytes.limit() < header.lengthBytes() ? Optional.empty() : FrameFormat.entries(header, bytes);
        boolean isIntact = entries.isPresent() && entries.get().stream().allMatch(FrameFormat.Entry::isIntact);
        findings.frame(start, header.sequence(), header.lengthBytes(), isIntact ? state : "flawed");
        entries.orElse(List.of()).forEach(this::list);
        return isIntact;
    }

    private void list(FrameFormat.Entry entry) {
        String type = nameOf(entry.type());
        ByteBuffer body = entry.body();
        if (FrameFormat.holdsBatch(entry.type()) && entry.isIntact()) {
            findings.entry(type, entry.log(), Batch.at(body, 0));
        } else {
            // A damaged batch starts with its offset too, which the frame's checksum covers.
            findings.entry(
                    type,
                    entry.log(),
                    body.limit() < Long.BYTES ? OptionalLong.empty() : OptionalLong.of(body.getLong(0)));
        }
    }

    private static String nameOf(byte type) {
        return switch (type) {
            case FrameFormat.APPEND -> "append";
            case FrameFormat.APPEND_AFTER_BYPASS -> "append-after-bypass";
            case FrameFormat.TRUNCATE -> "truncate";
            case FrameFormat.DELETE -> "delete";
            case FrameFormat.DELETE_BEFORE -> "delete-before";
            case FrameFormat.RESTART -> "restart";
            case FrameFormat.REMOVAL_BOUND -> "removal-bound";
            default -> "unknown-" + type;
        };
    }
}
