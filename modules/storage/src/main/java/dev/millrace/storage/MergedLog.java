package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import dev.millrace.proto.storage.SavedProducer;
import dev.millrace.proto.storage.SavedSegment;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What the manifest's records about one log add up to. */
final class MergedLog {
    private final NavigableMap<Long, SavedSegment> segmentsByEnd = new TreeMap<>();
    private final Map<Long, SavedProducer> producersById = new LinkedHashMap<>();
    private SavedLog latest = SavedLog.getDefaultInstance();

    void add(SavedLog saved) {
        if (!saved.getPartial()) {
            segmentsByEnd.clear();
            producersById.clear();
        }
        saved.getSegmentsList().forEach(this::put);
        segmentsByEnd.headMap(saved.getStartOffset(), true).clear();
        saved.getProducersList().forEach(producer -> Producers.putLatest(producersById, producer.getId(), producer));
        latest = saved;
    }

    SavedLog whole() {
        return latest.toBuilder()
                .clearPartial()
                .clearSegments()
                .addAllSegments(segmentsByEnd.values())
                .clearProducers()
                .addAllProducers(producersById.values())
                .build();
    }

    /** It replaces those that it overlaps: its own shorter self, or the inputs of a rewrite. */
    private void put(SavedSegment segment) {
        Iterator<SavedSegment> later =
                segmentsByEnd.tailMap(segment.getBaseOffset(), false).values().iterator();
        while (later.hasNext() && later.next().getBaseOffset() < segment.getEndOffset()) {
            later.remove();
        }
        segmentsByEnd.put(segment.getEndOffset(), segment);
    }
}
