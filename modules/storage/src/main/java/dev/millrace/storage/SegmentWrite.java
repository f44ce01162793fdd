package dev.millrace.storage;

import java.util.List;

/** Batches that a checkpoint adds to a segment, which is given as it is before them. */
record SegmentWrite(Segment segment, List<CachedBatch> batches) {
    Segment segmentAfter() {
        return segment.plus(batches.get(batches.size() - 1).endOffset(), lengthBytes(), BatchTraits.of(batches));
    }

    long lengthBytes() {
        return batches.get(batches.size() - 1).bytesThrough() - batches.get(0).bytesBefore();
    }
}
