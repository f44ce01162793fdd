package dev.millrace.storage;

import dev.millrace.proto.peer.PartitionRef;
import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.ManifestChanges;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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

    /** One checkpoint that does the work of this one, which did not commit, and of the next. */
    Checkpoint followedBy(Checkpoint next) {
        Set<Path> droppedFiles = next.dropped.stream().map(Segment::file).collect(Collectors.toSet());
        Stream<SegmentWrite> stillWanted = writes.stream()
                .filter(write -> !droppedFiles.contains(write.segment().file()));
        Set<PartitionRef> deleted = new HashSet<>(next.changes.getDeletedList());
        ManifestChanges merged = changes.toBuilder()
                .clearLogs()
                .addAllLogs(changes.getLogsList().stream()
                        .filter(log -> !deleted.contains(log.getPartition()))
                        .toList())
                .mergeFrom(next.changes)
                .build();
        return new Checkpoint(
                next.head,
                Stream.concat(stillWanted, next.writes.stream()).toList(),
                merged,
                Stream.concat(dropped.stream(), next.dropped.stream()).toList(),
                next.cacheLevel);
    }

    /** Without the writes that would make these segments longer. */
    Checkpoint withoutGrowthOf(List<Segment> stuck) {
        Map<Path, Long> lengths = stuck.stream().collect(Collectors.toMap(Segment::file, Segment::lengthBytes));
        List<SegmentWrite> rest = writes.stream()
                .filter(write -> write.segment().lengthBytes()
                        < lengths.getOrDefault(write.segment().file(), Long.MAX_VALUE))
                .toList();
        return new Checkpoint(head, rest, changes, dropped, cacheLevel);
    }
}
