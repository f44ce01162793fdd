package dev.millrace.storage;

import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import java.util.LinkedHashMap;
import java.util.Map;

/** The idempotent producers of one log. Past a limit, the one that wrote least recently is forgotten. */
final class Producers {
    static final int MAX_PRODUCERS = 4096;

    /** In the order of their last writes. */
    private final Map<Long, Producer> byId = new LinkedHashMap<>();
    /** Those that have written since the last save, in the same order. */
    private final Map<Long, Producer> unsaved = new LinkedHashMap<>();

    /** No producer from this id up has been forgotten, so an unknown one there is new, and must start at 0. */
    private long forgottenEnd;

    /** Puts the producer last. Returns the id that had to go to make room, or {@link Batch#NO_PRODUCER}. */
    static <T> long putLatest(Map<Long, T> producers, Long id, T producer) {
        producers.remove(id);
        producers.put(id, producer);
        if (producers.size() <= MAX_PRODUCERS) {
            return Batch.NO_PRODUCER;
        }
        Long oldest = producers.keySet().iterator().next();
        producers.remove(oldest);
        return oldest;
    }

    SequenceCheck check(Batch batch) {
        if (batch.producerId() == Batch.NO_PRODUCER) {
            return SequenceCheck.NEXT;
        }
        Producer producer = byId.get(batch.producerId());
        if (producer != null) {
            return producer.check(batch);
        }
        return batch.producerId() < forgottenEnd ? SequenceCheck.NEXT : Producer.checkFirst(batch);
    }

    void add(Batch batch) {
        if (batch.producerId() == Batch.NO_PRODUCER) {
            return;
        }
        Long id = batch.producerId();
        Producer producer = byId.get(id);
        if (producer == null || producer.producerEpoch() != batch.producerEpoch()) {
            producer = new Producer(id, batch.producerEpoch());
        }
        producer.add(batch);
        putLatest(unsaved, id, producer);
        forgottenEnd = Math.max(forgottenEnd, putLatest(byId, id, producer) + 1);
    }

    void truncate(long end) {
        byId.values().forEach(producer -> producer.truncate(end));
    }

    void saveTo(SavedLog.Builder saved) {
        (saved.getPartial() ? unsaved : byId).values().forEach(producer -> saved.addProducers(producer.toProto()));
        unsaved.clear();
        saved.setForgottenProducersEnd(forgottenEnd);
    }

    void restore(SavedLog saved) {
        saved.getProducersList().forEach(producer -> byId.put(producer.getId(), Producer.of(producer)));
        forgottenEnd = saved.getForgottenProducersEnd();
    }
}
