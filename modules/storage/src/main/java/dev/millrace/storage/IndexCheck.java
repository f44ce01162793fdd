package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import dev.millrace.storage.SegmentIndex.Point;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Steps through an index for an {@link Inspector}, beside the batches of its segment or alone. */
final class IndexCheck implements Closeable {
    private final Segment segment;
    private final SegmentIndex index;
    private final Findings findings;
    private final @Nullable DiskFile file;
    private final long sizeBytes;
    private final long lastSlot;
    private long slot;
    private @Nullable Point point;
    private long intactSlots;
    private long absentSlots;
    private long wrongSlots;
    private long firstWrongSlot;

    /** Only a committed segment says how many slots count. */
    IndexCheck(Disk disk, Segment segment, boolean isCommitted, Findings findings) throws IOException {
        this.segment = segment;
        this.index = new SegmentIndex(disk, segment);
        this.findings = findings;
        this.file = openIfThere(disk, segment.indexFile());
        this.sizeBytes = file == null ? 0 : file.size();
        this.lastSlot = isCommitted
                ? index.slotsBefore(segment.lengthBytes()) - 1
                : (sizeBytes + SegmentIndex.SLOT_BYTES - 1) / SegmentIndex.SLOT_BYTES;
        advance();
    }

    /** Whether any slot passes its checksum. Ask before the first step. */
    boolean hasIntactSlot() {
        return intactSlots > 0;
    }

    /** The slots that point into this batch must point at its start. */
    void pass(Point start, int batchBytes) {
        for (; point != null && point.position() < start.position() + batchBytes; advance()) {
            if (!point.equals(start)) {
                countWrong();
            }
        }
    }

    /** The first known point at or past the position, if there is one. */
    @Nullable
    Point skipTo(long position) {
        while (point != null && point.position() < position) {
            advance();
        }
        return point;
    }

    /** Gives the slots to the findings. */
    void list() {
        findings.file(segment.indexFile(), sizeBytes);
        for (; point != null; advance()) {
            findings.slot(slot, point.offset(), point.position(), point.maxTimestampBeforeMs());
        }
    }

    /** Reads the rest, and tells of what was wrong or absent. */
    void report() {
        skipTo(Long.MAX_VALUE);
        if (wrongSlots > 0) {
            findings.damage(
                    segment.indexFile(),
                    "slot " + firstWrongSlot + " is wrong or cut short (in all, " + wrongSlots + " of " + lastSlot
                            + "). No record is lost: the node rebuilds an index from its segment");
        }
        if (absentSlots > 0) {
            findings.note(
                    segment.indexFile(),
                    "it lacks " + absentSlots + " of " + lastSlot + " slots, which the node writes when it needs them");
        }
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }

    private static @Nullable DiskFile openIfThere(Disk disk, Path path) throws IOException {
        try {
            return disk.open(path, Disk.Mode.READ);
        } catch (NoSuchFileException absent) {
            return null;
        }
    }

    /** To the next intact slot. */
    private void advance() {
        point = null;
        while (point == null && slot < lastSlot) {
            slot++;
            try {
                point = file == null ? null : index.read(file, slot);
                if (point != null) {
                    intactSlots++;
                } else if (isUnwritten()) {
                    absentSlots++;
                } else {
                    countWrong();
                }
            } catch (IOException unreadable) {
                countWrong();
            }
        }
    }

    /** An index is never synced, so a power cut may leave it short, or with holes. */
    private boolean isUnwritten() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(SegmentIndex.SLOT_BYTES);
        if (file != null && SegmentIndex.positionOf(slot) < sizeBytes) {
            file.read(bytes, SegmentIndex.positionOf(slot));
        }
        return bytes.clear().equals(ByteBuffer.allocate(SegmentIndex.SLOT_BYTES));
    }

    private void countWrong() {
        if (wrongSlots++ == 0) {
            firstWrongSlot = slot;
        }
    }
}
