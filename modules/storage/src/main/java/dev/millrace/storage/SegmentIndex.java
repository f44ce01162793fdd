package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A segment's sparse index, by offset and by time. Slot <i>n</i> describes the batch that covers position <i>n</i> times
 * the interval, so whoever passes that batch can write the slot, and always writes the same bytes. The file is searched
 * in place and never synced: a slot that is missing or damaged only makes a search start earlier.
 */
final class SegmentIndex {
    /** Where a batch starts, and the latest timestamp of the segment's batches before it. */
    record Point(long offset, long position, long maxTimestampBeforeMs) {
        static Point startOf(Segment segment) {
            return new Point(segment.baseOffset(), 0, Segment.NO_TIMESTAMP);
        }

        static Point endOf(Segment segment) {
            return new Point(segment.endOffset(), segment.lengthBytes(), segment.maxTimestampMs());
        }

        /** The point after the batch that starts at this one. */
        Point after(Batch batch) {
            return after(batch.endOffset(), batch.sizeBytes(), BatchTraits.maxTimestampOf(batch));
        }

        Point after(long endOffset, int batchBytes, long maxTimestampMs) {
            return new Point(endOffset, position + batchBytes, Math.max(maxTimestampBeforeMs, maxTimestampMs));
        }
    }

    /** {@code inDoubt} if a slot was unusable: those that a scan from the point passes should be written again. */
    record Found(Point point, boolean inDoubt) {}

    private static final Logger LOG = LoggerFactory.getLogger(SegmentIndex.class);
    private static final int VERSION = 1;
    static final int SLOT_BYTES = 32;
    private static final int CRC_AT = SLOT_BYTES - Integer.BYTES;

    private final Disk disk;
    private final Segment segment;
    private final List<Point> unwritten = new ArrayList<>();
    private long firstUnwrittenSlot;

    SegmentIndex(Disk disk, Segment segment) {
        this.disk = disk;
        this.segment = segment;
    }

    /** The last known point that passes the test, which holds up to some point and not after; else the start. */
    Found lastWhere(Predicate<Point> test) {
        Point best = Point.startOf(segment);
        long low = 1;
        long high = slotsBefore(segment.lengthBytes());
        if (low >= high) {
            return new Found(best, false);
        }
        boolean inDoubt = false;
        try (DiskFile file = disk.open(segment.indexFile(), Disk.Mode.READ)) {
            while (low < high) {
                long slot = (low + high) >>> 1;
                Point point = read(file, slot);
                inDoubt |= point == null;
                if (point != null && point.offset() < segment.endOffset() && test.test(point)) {
                    best = point;
                    low = slot + 1;
                } else {
                    high = slot;
                }
            }
        } catch (IOException missingOrUnreadable) {
            inDoubt = true;
        }
        return new Found(best, inDoubt);
    }

    /** The first known point past the position; else the end. */
    Point firstAfter(long position) {
        try (DiskFile file = disk.open(segment.indexFile(), Disk.Mode.READ)) {
            for (long slot = slotsBefore(position + 1); slot < slotsBefore(segment.lengthBytes()); slot++) {
                Point point = read(file, slot);
                if (point != null && point.position() > position && point.offset() < segment.endOffset()) {
                    return point;
                }
            }
        } catch (IOException e) {
            LOG.debug("Could not read {}", segment.indexFile(), e);
        }
        return Point.endOf(segment);
    }

    /** Notes a committed batch, which follows the last one noted. */
    void note(Point start, int batchBytes) {
        long end = slotsBefore(start.position() + batchBytes);
        for (long slot = Math.max(1, slotsBefore(start.position())); slot < end; slot++) {
            if (unwritten.isEmpty()) {
                firstUnwrittenSlot = slot;
            }
            unwritten.add(start);
        }
    }

    /** If this fails, the reads that miss the slots write them. */
    void writeNoted() {
        try {
            if (!unwritten.isEmpty()) {
                write(takeNoted());
            }
        } catch (IOException e) {
            LOG.debug("Could not write {}", segment.indexFile(), e);
        }
    }

    /** Writes the noted slots if the file has anything else there, and says whether it did. Reads can do without. */
    boolean mendNoted() {
        if (unwritten.isEmpty()) {
            return false;
        }
        ByteBuffer slots = takeNoted();
        try {
            if (isInFile(slots)) {
                return false;
            }
            write(slots);
            return true;
        } catch (IOException e) {
            LOG.debug("Could not mend {}", segment.indexFile(), e);
            return false;
        }
    }

    private ByteBuffer takeNoted() {
        ByteBuffer bytes = ByteBuffer.allocate(unwritten.size() * SLOT_BYTES);
        long slot = firstUnwrittenSlot;
        for (Point point : unwritten) {
            int index = bytes.position();
            bytes.putInt(VERSION).putLong(point.offset()).putLong(point.position());
            bytes.putLong(point.maxTimestampBeforeMs()).putInt(checksum(bytes, index, slot++));
        }
        unwritten.clear();
        return bytes.flip();
    }

    /** A file that cannot be read is removed, since part of a bad block cannot be written either. */
    private boolean isInFile(ByteBuffer slots) throws IOException {
        ByteBuffer found = ByteBuffer.allocate(slots.limit());
        try (DiskFile file = disk.open(segment.indexFile(), Disk.Mode.READ)) {
            file.read(found, positionOf(firstUnwrittenSlot));
        } catch (IOException missingOrUnreadable) {
            disk.delete(segment.indexFile());
        }
        return found.flip().equals(slots);
    }

    private void write(ByteBuffer slots) throws IOException {
        try (DiskFile file = disk.open(segment.indexFile(), Disk.Mode.WRITE)) {
            file.write(slots, positionOf(firstUnwrittenSlot));
        }
    }

    @Nullable
    Point read(DiskFile file, long slot) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(SLOT_BYTES);
        if (file.read(bytes, positionOf(slot)) < SLOT_BYTES
                || bytes.flip().getInt() != VERSION
                || bytes.getInt(CRC_AT) != checksum(bytes, 0, slot)) {
            return null;
        }
        return new Point(bytes.getLong(), bytes.getLong(), bytes.getLong());
    }

    /** It depends on where the slot belongs: one from elsewhere would send a repair to the wrong position. */
    private int checksum(ByteBuffer bytes, int index, long slot) {
        int log = String.valueOf(segment.folder().getFileName()).hashCode();
        return Checksums.of(bytes, index, CRC_AT)
                ^ Arrays.hashCode(new long[] {log, segment.baseOffset(), segment.checkpoint(), slot});
    }

    /** Slot 0 is the segment's start, and is not stored: a small segment has no index file. */
    static long positionOf(long slot) {
        return (slot - 1) * SLOT_BYTES;
    }

    long slotsBefore(long position) {
        return (position + segment.indexIntervalBytes() - 1) / segment.indexIntervalBytes();
    }
}
