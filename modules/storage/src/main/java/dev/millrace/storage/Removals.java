package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.CheckpointHead;
import dev.millrace.proto.storage.Removal;
import dev.millrace.proto.storage.SavedLog;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The files of deleted logs and records, when a checkpoint has found no room. They go without a commit, since that is
 * the cure. Recovery must not take them for lost, so either the journal has their deletion, or the last checkpoint's
 * head names it, which needs no free space.
 */
final class Removals {
    /** So that the head stays within one block. */
    static final int NAMED_LOGS_MAX = 100;

    /** The start of a deleted log. */
    private static final long DELETED = Long.MAX_VALUE;

    private record OfLog(PartitionId id, long start, List<Segment> segments) {}

    /** The log that frees most comes first. */
    private final List<OfLog> logs = new ArrayList<>();

    /** @param journalled whether the journal has all of the checkpoint's changes */
    Removals(Checkpoint failed, boolean journalled, DataFolder folder) {
        var starts = new LinkedHashMap<PartitionId, Long>();
        var cut = new HashSet<PartitionId>();
        for (SavedLog log : failed.changes().getLogsList()) {
            PartitionId id = PartitionId.of(log.getPartition());
            starts.put(id, log.getStartOffset());
            if (!log.getPartial() && !journalled) {
                cut.add(id);
            }
        }
        failed.changes().getDeletedList().forEach(partition -> starts.put(PartitionId.of(partition), DELETED));
        Map<Path, List<Segment>> dropped = failed.dropped().stream().collect(Collectors.groupingBy(Segment::folder));
        starts.forEach((id, start) -> {
            // A truncation seals what it shortens. If a crash undoes it, that segment may reach past the start.
            boolean sparesSealed = start != DELETED && cut.contains(id);
            List<Segment> segments = endingBy(start, dropped.getOrDefault(folder.folderOf(id), List.of())).stream()
                    .filter(segment -> !(sparesSealed && segment.sealed()))
                    .toList();
            if (!segments.isEmpty()) {
                logs.add(new OfLog(id, start, segments));
            }
        });
        logs.sort(Comparator.comparingLong(log -> -SegmentList.sizeOf(log.segments())));
    }

    /** By log, the offset by which the segments end whose files may be gone. */
    static Map<PartitionId, Long> namedIn(CheckpointHead head) {
        var starts = new LinkedHashMap<PartitionId, Long>();
        head.getRemovalsList().forEach(each -> starts.put(PartitionId.of(each.getPartition()), each.getStartOffset()));
        return starts;
    }

    /**
     * After replay, which may have done the same. A log is judged by the manifest's segments that it still has, so one
     * that the journal has begun anew is left alone.
     */
    static void finish(CheckpointHead head, LogTable table) {
        namedIn(head).forEach((id, start) -> {
            PartitionLog log = table.find(id);
            if (log == null || endingBy(start, log.segments()).isEmpty()) {
                return;
            }
            if (start == DELETED) {
                table.delete(id);
            } else {
                log.deleteBefore(Math.min(start, log.end()));
            }
        });
    }

    List<Segment> all() {
        return logs.stream().flatMap(log -> log.segments().stream()).toList();
    }

    /** The head, with as many more of these as fit. */
    CheckpointHead addTo(CheckpointHead head) {
        Map<PartitionId, Long> starts = namedIn(head);
        for (OfLog log : logs) {
            if (starts.size() < NAMED_LOGS_MAX || starts.containsKey(log.id())) {
                starts.merge(log.id(), log.start(), Math::max);
            }
        }
        CheckpointHead.Builder longer = head.toBuilder().clearRemovals();
        starts.forEach((id, start) -> longer.addRemovals(
                Removal.newBuilder().setPartition(id.toProto()).setStartOffset(start)));
        return longer.build();
    }

    /** The segments of the logs that the head names. */
    List<Segment> coveredBy(CheckpointHead head) {
        Map<PartitionId, Long> starts = namedIn(head);
        return logs.stream()
                .filter(log -> starts.containsKey(log.id()))
                .flatMap(log -> log.segments().stream())
                .toList();
    }

    private static List<Segment> endingBy(long offset, List<Segment> segments) {
        return segments.stream()
                .filter(segment -> segment.endOffset() <= offset)
                .toList();
    }
}
