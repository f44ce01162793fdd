package dev.millrace.storage;

import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;

/**
 * Good batches, to be written over a segment's bad ones. Every byte written over a readable one is the one that
 * belongs there or the one that was there, so a crash at any point leaves no more damage than before.
 */
record SegmentPatch(Segment segment, long position, ByteBuffer batches) {
    /**
     * As many of the offered batches as are, beyond doubt, the segment's own from the flaw on. Perhaps none. The segment
     * is not {@linkplain Segment#cleaned cleaned}: only as they were produced are batches the same in every replica.
     */
    static SegmentPatch of(Segment segment, Flaw flaw, LeaderEpochs leaderEpochs, ByteBuffer offered) {
        int length = 0;
        for (long offset = flaw.offset(); Batch.fitsAt(offered, length); ) {
            Batch batch = Batch.at(offered, length);
            if (!segment.hasRoomFor(batch.sizeBytes(), flaw.position() + length)
                    || segment.objectionTo(batch, offset, leaderEpochs) != null
                    || BatchTraits.isCleaned(batch)) {
                break;
            }
            length += batch.sizeBytes();
            offset = batch.endOffset();
        }
        return new SegmentPatch(segment, flaw.position(), offered.slice(0, length));
    }

    boolean isEmpty() {
        return batches.limit() == 0;
    }

    long end() {
        return position + batches.limit();
    }

    /** Blocks. On the checkpoint worker, since a checkpoint may write the same block. */
    void writeAndSync(Disk disk, long spareBytes) throws IOException {
        Path logsFolder = Objects.requireNonNull(segment.folder().getParent());
        disk.createFolder(segment.folder());
        try (DiskFile file = disk.open(segment.file(), Disk.Mode.DIRECT)) {
            long growthBytes = end() - file.size();
            if (growthBytes > 0 && disk.usableBytes(logsFolder) < growthBytes + spareBytes) {
                throw new IOException("the disk is too full");
            }
            write(file);
            try {
                file.sync();
                disk.syncFolder(segment.folder());
                disk.syncFolder(logsFolder);
            } catch (IOException e) {
                throw new SegmentRewrite.SyncFailed(segment.file(), e);
            }
        }
    }

    /** The first and the last block are shared with other batches, whose bytes are kept. */
    private void write(DiskFile file) throws IOException {
        long start = Sizes.blockFloor(position);
        int length = Sizes.wholeBlocks((int) (end() - start));
        AlignedMemory memory = AlignedMemory.allocate(length);
        try {
            ByteBuffer blocks = memory.bytes();
            int last = length - Disk.BLOCK_BYTES;
            try {
                readBlock(file, start + last, blocks, last);
            } catch (IOException unreadable) {
                // The block is left to a patch that reaches further, unless that would mend nothing. Then its other
                // batches, which could not be read, become zeros and are fetched next.
                length = position + Batch.sizeAt(batches, 0) <= start + last ? last : length;
            }
            if (start < position) {
                readBlock(file, start, blocks, 0);
            }
            blocks.put((int) (position - start), batches, 0, batches.limit());
            file.write(blocks.slice(0, length), start);
        } finally {
            memory.release();
        }
    }

    /** What lies past the file's end reads as zeros. */
    private static void readBlock(DiskFile file, long position, ByteBuffer blocks, int index) throws IOException {
        blocks.put(index, new byte[Disk.BLOCK_BYTES]);
        file.read(blocks.slice(index, Disk.BLOCK_BYTES), position);
    }
}
