package dev.millrace.storage;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.proto.storage.SavedProducer;
import dev.millrace.proto.storage.SavedProducers;
import dev.millrace.records.Batch;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The idempotent producers of one log. Past a limit, the one that wrote least recently is forgotten. */
final class Producers {
    static final int MAX_PRODUCERS = 4096;

    private static final Logger LOG = LoggerFactory.getLogger(Producers.class);

    /** In the order of their last writes. */
    private final Map<Long, Producer> byId = new LinkedHashMap<>();
    /** Those that have written since the last save, in the same order. */
    private final Map<Long, Producer> unsaved = new LinkedHashMap<>();

    /** No producer from this id up has been forgotten, so an unknown one there is new, and must start at 0. */
    private long forgottenEnd;

    Producers(List<SavedProducer> saved, long forgottenEnd) {
        saved.forEach(producer -> putLatest(byId, producer.getId(), Producer.of(producer)));
        this.forgottenEnd = forgottenEnd;
    }

    static Producers of(LogOrigin origin) {
        try {
            SavedProducers saved = SavedProducers.parseFrom(origin.producers());
            return new Producers(saved.getProducersList(), saved.getForgottenEnd());
        } catch (InvalidProtocolBufferException e) {
            LOG.warn("The producers that came with the start {} cannot be read, so none is known", origin.start(), e);
            return new Producers(List.of(), 0);
        }
    }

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

    /** For a {@link LogOrigin}: the producers as a truncation to this offset would leave them. */
    ByteString before(long offset) {
        SavedProducers.Builder saved = SavedProducers.newBuilder().setForgottenEnd(forgottenEnd);
        for (Producer producer : offset == 0 ? List.<Producer>of() : byId.values()) {
            Producer earlier = Producer.of(producer.toProto());
            earlier.truncate(offset);
            saved.addProducers(earlier.toProto());
        }
        return saved.build().toByteString();
    }

    /** Where the remembered batches begin. */
    Set<Long> baseOffsets() {
        return byId.values().stream().flatMap(Producer::baseOffsets).collect(Collectors.toSet());
    }
}
