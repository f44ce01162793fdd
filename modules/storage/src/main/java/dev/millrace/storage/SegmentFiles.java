package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import dev.millrace.proto.storage.SavedSegment;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Works out, for an {@link Inspector}, what a segment's files should hold, and has them checked against that. */
final class SegmentFiles {
    /** Above any batch that a topic takes. It bounds the memory that a damaged length can ask for. */
    private static final int BATCH_BYTES_MAX = 128 << 20;

    private final UnchangingDisk disk;
    private final ByteBuffer scratch;
    private final Findings findings;
    private final MissingSegments missing;

    SegmentFiles(UnchangingDisk disk, ByteBuffer scratch, MissingSegments missing, Findings findings) {
        this.disk = disk;
        this.missing = missing;
        this.scratch = scratch;
        this.findings = findings;
    }

    /** Every segment of a log that the checkpoint has. */
    void readAll(String logName, LastCheckpoint checkpoint) throws IOException {
        Segment previous = null;
        for (Segment segment : checkpoint.segmentsOf(logName)) {
            if (previous != null && previous.endOffset() != segment.baseOffset()) {
                findings.damage(segment.file(), "the segment before it ends at offset " + previous.endOffset());
            }
            readCommitted(segment, checkpoint);
            previous = segment;
        }
    }

    /** A segment or an index under its own name. */
    void read(Path file, @Nullable LastCheckpoint checkpoint) throws IOException {
        Segment named = namedBy(file);
        boolean isIndex = file.equals(named.indexFile());
        Segment committed = checkpoint == null ? null : checkpoint.find(named);
        if (checkpoint != null && committed == null) {
            throw new IOException("The last checkpoint does not name " + file + ", so its bytes mean nothing: it is"
                    + " being written, or is about to be removed. To read it all the same, copy it elsewhere");
        } else if (committed != null && isIndex) {
            listIndex(committed, true);
        } else if (committed != null) {
            readCommitted(committed, Objects.requireNonNull(checkpoint));
            missing.report(checkpoint.folder());
        } else if (sizeOf(file) == 0) {
            throw new IOException(file + " is empty");
        } else if (isIndex) {
            listIndex(named, false);
        } else {
            readAlone(file, named);
        }
    }

    /** False if the file does not start with an intact batch. */
    boolean readRenamed(Path file) throws IOException {
        Segment segment;
        try (var reader = new BlockReader(disk, file, scratch, 0)) {
            ByteBuffer prefix = reader.read(0, Batch.PREFIX_BYTES);
            int size = prefix.limit() < Batch.PREFIX_BYTES ? 0 : Batch.sizeAt(prefix, 0);
            if (!openEnded(file, 0, 0).hasRoomFor(size, 0)) {
                return false;
            }
            Batch first = Batch.at(reader.read(0, size), 0);
            if (!first.isIntact()) {
                return false;
            }
            segment = openEnded(file, first.baseOffset(), 0);
        }
        readAlone(file, segment);
        return true;
    }

    private void readCommitted(Segment segment, LastCheckpoint checkpoint) throws IOException {
        if (segment.endOffset() == segment.baseOffset()) {
            return;
        }
        SavedLog log = Objects.requireNonNull(checkpoint.logs().get(Inspector.nameOf(segment.folder())));
        var leaderEpochs = new LeaderEpochs(log.getLeaderEpochsList());
        try (var file = new BlockReader(disk, segment.file(), scratch, segment.lengthBytes());
                var index = new IndexCheck(disk, segment, true, findings)) {
            new SegmentCheck(segment.file(), file, segment, leaderEpochs, index, findings).run();
            index.report();
        } catch (DamagedFileException | NoSuchFileException absent) {
            missing.add(segment);
        }
    }

    private void readAlone(Path path, Segment segment) throws IOException {
        findings.note(
                path,
                "no manifest says how long it is, so a lost end goes unnoticed, and an unfinished one counts as damage");
        try (var file = new BlockReader(disk, path, scratch, segment.lengthBytes());
                var index = new IndexCheck(disk, segment, false, findings)) {
            boolean hasIndex = index.hasIntactSlot();
            new SegmentCheck(path, file, segment, null, index, findings).run();
            if (hasIndex) {
                index.report();
            }
        }
    }

    private void listIndex(Segment segment, boolean isCommitted) throws IOException {
        try (var index = new IndexCheck(disk, segment, isCommitted, findings)) {
            if (!isCommitted && !index.hasIntactSlot()) {
                throw new IOException("No slot of " + segment.indexFile() + " passes its checksum: it is not an index,"
                        + " or its folder has lost the partition's name, which the checksums cover");
            }
            index.list();
            index.report();
        }
    }

    private Segment namedBy(Path file) throws IOException {
        String name = Inspector.nameOf(file);
        int hyphen = name.indexOf('-');
        try {
            return openEnded(
                    file, Long.parseLong(name, 0, hyphen, 10), Long.parseLong(name, hyphen + 1, name.indexOf('.'), 10));
        } catch (NumberFormatException e) {
            throw new IOException("The numbers in the name of " + file + " are too large for a segment's", e);
        }
    }

    /** A segment of which only the file is known. */
    private Segment openEnded(Path file, long baseOffset, long checkpoint) throws IOException {
        return Segment.of(
                Inspector.parentOf(file),
                SavedSegment.newBuilder()
                        .setBaseOffset(baseOffset)
                        .setCheckpoint(checkpoint)
                        .setEndOffset(Long.MAX_VALUE)
                        .setLengthBytes(sizeOf(file))
                        .setLargestBatchBytes(BATCH_BYTES_MAX)
                        .build());
    }

    private long sizeOf(Path path) throws IOException {
        try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
            return file.size();
        }
    }
}
