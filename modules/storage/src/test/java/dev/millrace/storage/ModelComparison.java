package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.records.Batch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tells what is wrong with the batches that a log gave, if anything is.
 *
 * @param compacted whether a cleaner may have been at them; if not, they are the model's byte for byte
 */
record ModelComparison(ModelLog model, boolean compacted) {
    /** For a whole log, read while nothing changes it. */
    Optional<String> objectionToAll(Log log, List<ByteString> contents) {
        if (log.start() != model.start() || log.end() != model.end()) {
            return Optional.of("it spanned " + model.start() + " to " + model.end());
        }
        return objectionToRead(model.start(), contents)
                .or(() -> objectionToKeys(log.cleanedEnd(), held(TestBatches.batchesOf(contents))));
    }

    /** For batches that were read from this offset on. */
    Optional<String> objectionToRead(long offset, List<ByteString> contents) {
        if (contents.isEmpty()) {
            return Optional.empty();
        }
        List<Batch> batches = TestBatches.batchesOf(contents);
        long end = batches.get(batches.size() - 1).endOffset();
        if (!compacted) {
            return objectUnless(contents.equals(model.contents(offset, end)), "it has other bytes");
        }
        long next = Math.min(offset, batches.get(0).baseOffset());
        for (Batch batch : batches) {
            if (batch.baseOffset() != next || batch.endOffset() <= offset || !batch.isIntact() || !isModelled(batch)) {
                return Optional.of("it has a strange batch for offset " + next);
            }
            next = batch.endOffset();
        }
        return objectionToRecords(model.recordsBetween(batches.get(0).baseOffset(), end), held(batches));
    }

    /** It keeps the header of the batch that it was, or is empty and lies within one leader epoch. */
    private boolean isModelled(Batch batch) {
        Stream<Batch> overlapping = model.batches().stream()
                .filter(each -> each.endOffset() > Math.max(batch.baseOffset(), model.start())
                        && each.baseOffset() < batch.endOffset());
        return overlapping.allMatch(original -> original.leaderEpoch() == batch.leaderEpoch()
                && ((batch.isEmpty() && batch.producerId() == Batch.NO_PRODUCER)
                        || (original.baseOffset() == batch.baseOffset()
                                && original.endOffset() == batch.endOffset()
                                && original.producerId() == batch.producerId()
                                && original.baseSequence() == batch.baseSequence())));
    }

    private Optional<String> objectionToRecords(List<ModelRecord> written, List<ModelRecord> held) {
        Set<Long> removable = model.removable();
        int next = 0;
        for (ModelRecord each : written) {
            if (next < held.size() && held.get(next).equals(each)) {
                next++;
            } else if (!removable.contains(each.offset())) {
                return Optional.of("it lacks the live " + each);
            }
        }
        return next == held.size() ? Optional.empty() : Optional.of("it has the strange " + held.get(next));
    }

    /** No record outlives the last one with its key; and below the cleaned end, none is followed by another. */
    private Optional<String> objectionToKeys(long cleanedEnd, List<ModelRecord> held) {
        Map<ByteString, ModelRecord> lastHeld = new HashMap<>();
        for (ModelRecord each : held) {
            if (each.key() != null && lastHeld.put(each.key(), each) != null && each.offset() < cleanedEnd) {
                return Optional.of("an older value has outlived the cleaning of " + each);
            }
        }
        return model.records().stream()
                .filter(each ->
                        each.offset() > lastHeld.getOrDefault(each.key(), each).offset())
                .findFirst()
                .map(each -> "an older value has outlived " + each);
    }

    private List<ModelRecord> held(List<Batch> batches) {
        return ModelRecord.in(batches).stream()
                .filter(each -> each.offset() >= model.start())
                .toList();
    }

    private static Optional<String> objectUnless(boolean isRight, String objection) {
        return isRight ? Optional.empty() : Optional.of(objection);
    }
}
