package dev.millrace.storage;

import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.ManifestChanges;
import java.util.List;

/**
 * All that one checkpoint writes, fixed on the loop at one moment. The batches' slabs stay until it has committed.
 *
 * @param dropped segments whose files go once it has committed
 * @param cacheLevel the {@link SlabCache#level} that it covers
 */
record Checkpoint(
        CheckpointHead head,
        List<SegmentWrite> writes,
        ManifestChanges changes,
        List<Segment> dropped,
        long cacheLevel) {

    long segmentBytes() {
        return writes.stream().mapToLong(SegmentWrite::lengthBytes).sum();
    }
}
