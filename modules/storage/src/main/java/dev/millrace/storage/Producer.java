package dev.millrace.storage;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.storage.SavedProducer;
import dev.millrace.proto.storage.SavedProducerBatch;
import dev.millrace.records.Batch;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.Stream;

/** One epoch of one producer, as a log has seen it. */
final class Producer {
    /** As many batches as a producer may have in flight. */
    static final int REMEMBERED_BATCHES = 5;

    private static final int UNKNOWN_SEQUENCE = -1;

    private record Written(int baseSequence, int nextSequence, long baseOffset, long endOffset, long appendTimeMs) {
        static Written of(SavedProducerBatch saved) {
            return new Written(
                    saved.getBaseSequence(),
                    saved.getNextSequence(),
                    saved.getBaseOffset(),
                    saved.getEndOffset(),
                    saved.hasAppendTimeMs() ? saved.getAppendTimeMs() : Batch.NO_TIMESTAMP);
        }

        SavedProducerBatch.Builder toProto() {
            SavedProducerBatch.Builder saved = SavedProducerBatch.newBuilder()
                    .setBaseSequence(baseSequence)
                    .setNextSequence(nextSequence)
                    .setBaseOffset(baseOffset)
                    .setEndOffset(endOffset);
            return appendTimeMs == Batch.NO_TIMESTAMP ? saved : saved.setAppendTimeMs(appendTimeMs);
        }
    }

    private final long id;
    private final short producerEpoch;
    private final Deque<Written> recent = new ArrayDeque<>(REMEMBERED_BATCHES);
    private int nextSequence;

    /** The end of the newest batch that has dropped out of {@link #recent}. */
    private long unlistedEnd;

    Producer(long id, short producerEpoch) {
        this.id = id;
        this.producerEpoch = producerEpoch;
    }

    static Producer of(SavedProducer saved) {
        var producer = new Producer(saved.getId(), (short) saved.getProducerEpoch());
        producer.nextSequence = saved.getNextSequence();
        producer.unlistedEnd = saved.getUnlistedEndOffset();
        for (SavedProducerBatch batch : saved.getBatchesList()) {
            producer.recent.add(Written.of(batch));
        }
        return producer;
    }

    /** The verdict on a batch that has to be a producer's first. */
    static SequenceCheck checkFirst(Batch batch) {
        return batch.baseSequence() == 0 ? SequenceCheck.NEXT : outOfOrder(batch, 0);
    }

    short producerEpoch() {
        return producerEpoch;
    }

    SequenceCheck check(Batch batch) {
        if (batch.producerEpoch() < producerEpoch) {
            return new SequenceCheck.Refused(new Failure(
                    ErrorCode.STALE_PRODUCER_EPOCH,
                    "producer " + id + " sent epoch " + batch.producerEpoch() + ", but epoch " + producerEpoch
                            + " has taken its place"));
        }
        if (batch.producerEpoch() > producerEpoch) {
            return checkFirst(batch);
        }
        if (nextSequence == UNKNOWN_SEQUENCE) {
            return new SequenceCheck.Refused(new Failure(
                    ErrorCode.OUT_OF_ORDER_SEQUENCE,
                    "the last batches of producer " + id
                            + " were lost in a change of leader: start a new producer epoch"));
        }
        if (batch.baseSequence() == nextSequence) {
            return SequenceCheck.NEXT;
        }
        for (Written written : recent) {
            if (written.baseSequence() == batch.baseSequence() && written.nextSequence() == batch.nextSequence()) {
                return new SequenceCheck.Duplicate(written.baseOffset(), written.endOffset(), written.appendTimeMs());
            }
        }
        return outOfOrder(batch, nextSequence);
    }

    void add(Batch batch) {
        if (recent.size() == REMEMBERED_BATCHES) {
            unlistedEnd = recent.removeFirst().endOffset();
        }
        nextSequence = batch.nextSequence();
        recent.add(new Written(
                batch.baseSequence(), nextSequence, batch.baseOffset(), batch.endOffset(), batch.appendTime()));
    }

    /** Where its remembered batches begin. */
    Stream<Long> baseOffsets() {
        return recent.stream().map(Written::baseOffset);
    }

    /**
     * The producer is to send the first batch that was cut again. If that one is not remembered, it was acknowledged
     * before the later ones were sent and will not come again, so whatever comes in this epoch leaves a gap.
     */
    void truncate(long end) {
        while (!recent.isEmpty() && recent.getLast().endOffset() > end) {
            nextSequence = recent.removeLast().baseSequence();
        }
        if (unlistedEnd > end) {
            nextSequence = UNKNOWN_SEQUENCE;
            unlistedEnd = end;
        }
    }

    SavedProducer toProto() {
        SavedProducer.Builder saved = SavedProducer.newBuilder()
                .setId(id)
                .setProducerEpoch(producerEpoch)
                .setNextSequence(nextSequence)
                .setUnlistedEndOffset(unlistedEnd);
        for (Written written : recent) {
            saved.addBatches(written.toProto());
        }
        return saved.build();
    }

    private static SequenceCheck outOfOrder(Batch batch, int expected) {
        return new SequenceCheck.Refused(new Failure(
                ErrorCode.OUT_OF_ORDER_SEQUENCE,
                "producer " + batch.producerId() + " sent sequence " + batch.baseSequence() + ", but " + expected
                        + " comes next: send the earlier batches first"));
    }
}
