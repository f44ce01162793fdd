package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import dev.millrace.proto.storage.SavedProducer;
import dev.millrace.proto.storage.SavedSegment;
import java.util.LinkedHashMap;
import java.util.Map;

/** What the manifest's records about one log add up to. */
final class MergedLog {
    private final Map<Long, SavedSegment> segmentsByBase = new LinkedHashMap<>();
    private final Map<Long, SavedProducer> producersById = new LinkedHashMap<>();
    private SavedLog latest = SavedLog.getDefaultInstance();

    void add(SavedLog saved) {
        if (!saved.getPartial()) {
            segmentsByBase.clear();
            producersById.clear();
        }
        saved.getSegmentsList().forEach(segment -> segmentsByBase.put(segment.getBaseOffset(), segment));
        saved.getProducersList().forEach(producer -> Producers.putLatest(producersById, producer.getId(), producer));
        latest = saved;
    }

    SavedLog whole() {
        return latest.toBuilder()
                .clearPartial()
                .clearSegments()
                .addAllSegments(segmentsByBase.values())
                .clearProducers()
                .addAllProducers(producersById.values())
                .build();
    }
}
