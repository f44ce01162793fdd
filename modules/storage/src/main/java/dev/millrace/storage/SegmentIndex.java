package dev.millrace.storage;

import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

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

        /** The point after the batch that starts at this one. */
        Point after(long endOffset, int batchBytes, long maxTimestampMs) {
            return new Point(endOffset, position + batchBytes, Math.max(maxTimestampBeforeMs, maxTimestampMs));
        }
    }

    /** {@code inDoubt} if a slot was unusable: those that a scan from the point passes should be written again. */
    record Found(Point point, boolean inDoubt) {}

    private static final int VERSION = 1;
    private static final int SLOT_BYTES = 32;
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
    Found lastWhere(Predicate<Point> test) throws IOException {
        Point best = Point.startOf(segment);
        long low = 1;
        long high = slotsBefore(segment.lengthBytes());
        if (low >= high || !disk.exists(segment.indexFile())) {
            return new Found(best, low < high);
        }
        boolean inDoubt = false;
        try (DiskFile file = disk.open(segment.indexFile(), Disk.Mode.READ)) {
            while (low < high) {
                long slot = (low + high) >>> 1;
                Point point = read(file, slot);
                inDoubt |= point == null;
                if (point != null && test.test(point)) {
                    best = point;
                    low = slot + 1;
                } else {
                    high = slot;
                }
            }
        }
        return new Found(best, inDoubt);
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

    void writeNoted() throws IOException {
        if (unwritten.isEmpty()) {
            return;
        }
        ByteBuffer bytes = ByteBuffer.allocate(unwritten.size() * SLOT_BYTES);
        for (Point point : unwritten) {
            int index = bytes.position();
            bytes.putInt(VERSION).putLong(point.offset()).putLong(point.position());
            bytes.putLong(point.maxTimestampBeforeMs()).putInt(Checksums.of(bytes, index, CRC_AT));
        }
        unwritten.clear();
        try (DiskFile file = disk.open(segment.indexFile(), Disk.Mode.WRITE)) {
            file.write(bytes.flip(), positionOf(firstUnwrittenSlot));
        }
    }

    private static @Nullable Point read(DiskFile file, long slot) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(SLOT_BYTES);
        if (file.read(bytes, positionOf(slot)) < SLOT_BYTES
                || bytes.flip().getInt() != VERSION
                || bytes.getInt(CRC_AT) != Checksums.of(bytes, 0, CRC_AT)) {
            return null;
        }
        return new Point(bytes.getLong(), bytes.getLong(), bytes.getLong());
    }

    /** Slot 0 is the segment's start, and is not stored: a small segment has no index file. */
    private static long positionOf(long slot) {
        return (slot - 1) * SLOT_BYTES;
    }

    private long slotsBefore(long position) {
        return (position + segment.indexIntervalBytes() - 1) / segment.indexIntervalBytes();
    }
}
