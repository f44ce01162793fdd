package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Steps through a segment's batches from a point of its index, checks each, and mends the index on its way. */
final class SegmentScan implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentScan.class);

    private final Segment segment;
    private final LeaderEpochs leaderEpochs;
    private final SegmentIndex index;
    private final boolean mendsIndex;
    private final BlockReader file;
    private SegmentIndex.Point next;

    /** Starts at the last indexed point that passes the test, expecting to want about {@code wantedBytes} past it. */
    SegmentScan(
            Disk disk,
            ByteBuffer scratch,
            Segment segment,
            LeaderEpochs leaderEpochs,
            Predicate<SegmentIndex.Point> start,
            int wantedBytes)
            throws IOException {
        this.segment = segment;
        this.leaderEpochs = leaderEpochs;
        this.index = new SegmentIndex(disk, segment);
        SegmentIndex.Found found = index.lastWhere(start);
        this.mendsIndex = found.inDoubt();
        this.next = found.point();
        long expectedEnd = next.position() + segment.indexIntervalBytes() + wantedBytes;
        this.file = new BlockReader(disk, segment.file(), scratch, Math.min(expectedEnd, segment.lengthBytes()));
    }

    /** Where the next batch starts. */
    SegmentIndex.Point point() {
        return next;
    }

    /** Whether the segment has another batch that starts below this offset. */
    boolean hasNextBelow(long offset) {
        return next.offset() < Math.min(offset, segment.endOffset());
    }

    /** The size of the next batch, without reading all of it. */
    int nextSizeBytes() throws IOException {
        int size = Batch.sizeAt(read(Batch.PREFIX_BYTES), 0);
        if (size < Batch.HEADER_BYTES
                || size > Math.min(segment.largestBatchBytes(), segment.lengthBytes() - next.position())) {
            throw damaged("claims a size of " + size + " bytes");
        }
        return size;
    }

    /** A view that is good until the next call. */
    Batch next() throws IOException {
        Batch batch = Batch.at(read(nextSizeBytes()), 0);
        if (!batch.isIntact()) {
            throw damaged("fails its checksum");
        }
        // The checksum covers neither of these.
        if (batch.baseOffset() != next.offset() || batch.leaderEpoch() != leaderEpochs.at(next.offset())) {
            throw damaged("claims offset " + batch.baseOffset() + " and leader epoch " + batch.leaderEpoch());
        }
        if (mendsIndex) {
            index.note(next, batch.sizeBytes());
        }
        next = next.after(batch.endOffset(), batch.sizeBytes(), batch.maxTimestamp());
        return batch;
    }

    @Override
    public void close() throws IOException {
        file.close();
        try {
            index.writeNoted();
        } catch (IOException e) {
            LOG.debug("Could not mend {}; reads go on without it", segment.indexFile(), e);
        }
    }

    private ByteBuffer read(int length) throws IOException {
        ByteBuffer bytes = file.read(next.position(), length);
        if (bytes.limit() < length) {
            throw damaged("is cut short");
        }
        return bytes;
    }

    private DamagedFileException damaged(String evidence) {
        return new DamagedFileException(
                segment.file(),
                "the batch for offset " + next.offset() + ", at position " + next.position() + ", " + evidence);
    }
}
