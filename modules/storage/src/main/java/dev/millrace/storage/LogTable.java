package dev.millrace.storage;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.SavedLog;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A store's logs, by partition. */
final class LogTable {
    private final StoreParts parts;
    private final DamageTable damage;
    private final Map<PartitionId, PartitionLog> logs = new LinkedHashMap<>();

    LogTable(StoreParts parts) {
        this.parts = parts;
        this.damage = new DamageTable(parts.loop());
    }

    DamageTable damage() {
        return damage;
    }

    /** Unlike {@link #get}, it creates none. */
    @Nullable
    PartitionLog find(PartitionId id) {
        return logs.get(id);
    }

    PartitionLog get(PartitionId id) {
        PartitionLog log = logs.get(id);
        return log == null ? restore(id, SavedLog.getDefaultInstance()) : log;
    }

    PartitionLog restore(PartitionId id, SavedLog saved) {
        var log = new PartitionLog(id, saved, parts, damage);
        logs.put(id, log);
        return log;
    }

    void delete(PartitionId id) {
        PartitionLog log = logs.remove(id);
        if (log != null) {
            log.delete();
        }
    }

    /** See {@link LogContents#endSegmentAt}. A segment of a log that is gone is passed over. */
    void endSegmentsAt(List<Segment> stuck) {
        Map<Path, List<Segment>> byFolder = stuck.stream().collect(Collectors.groupingBy(Segment::folder));
        logs.forEach((id, log) ->
                byFolder.getOrDefault(parts.folder().folderOf(id), List.of()).forEach(log.saving()::endSegmentAt));
    }

    /** A copy, so that the caller can delete as it goes. */
    Set<PartitionId> ids() {
        return new LinkedHashSet<>(logs.keySet());
    }

    Collection<PartitionLog> all() {
        return logs.values();
    }
}
