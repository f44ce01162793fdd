package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.records.Batch;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a log should hold, worked out the slow and obvious way. It never compacts: it only knows which records a cleaner
 * may have taken. Immutable.
 *
 * @param batches as they were appended, those below the start too
 * @param records theirs, from the start on
 * @param committedEnd the highest that the high watermark has been, unless a cut went below that
 * @param removalBound the highest that it has been, if a tombstone's time can pass
 * @param excused the offsets of records that had become removable before the last cut
 */
record ModelLog(
        long start,
        long end,
        List<Batch> batches,
        List<ModelRecord> records,
        long committedEnd,
        long removalBound,
        Set<Long> excused) {
    static final ModelLog EMPTY = new ModelLog(0, 0, List.of(), List.of(), 0, 0, Set.of());

    ModelLog plus(Batch batch) {
        Stream<ModelRecord> added = ModelRecord.in(List.of(batch)).stream().filter(each -> each.offset() >= start);
        return new ModelLog(
                start,
                batch.endOffset(),
                Stream.concat(batches.stream(), Stream.of(batch)).toList(),
                Stream.concat(records.stream(), added).toList(),
                committedEnd,
                removalBound,
                excused);
    }

    /** Where a cut leaves the end, unless a filler goes with it. */
    long endAfterCutAt(long offset) {
        return batches.stream()
                .filter(batch -> batch.endOffset() > Math.max(start, offset))
                .mapToLong(batch -> Math.max(start, batch.baseOffset()))
                .findFirst()
                .orElse(end);
    }

    ModelLog truncatedTo(long newEnd) {
        return new ModelLog(
                start,
                newEnd,
                batches.stream().filter(batch -> batch.endOffset() <= newEnd).toList(),
                records.stream().filter(each -> each.offset() < newEnd).toList(),
                Math.min(committedEnd, newEnd),
                removalBound,
                removable().stream().filter(offset -> offset < newEnd).collect(Collectors.toSet()));
    }

    ModelLog startingAt(long offset) {
        long newStart = Math.max(start, offset);
        List<ModelRecord> rest =
                records.stream().filter(each -> each.offset() >= newStart).toList();
        return new ModelLog(newStart, end, batches, rest, Math.max(committedEnd, newStart), removalBound, excused);
    }

    ModelLog restartedAt(long offset) {
        return new ModelLog(offset, offset, List.of(), List.of(), offset, removalBound, Set.of());
    }

    ModelLog committedTo(long offset) {
        return new ModelLog(start, end, batches, records, Math.max(committedEnd, offset), removalBound, excused);
    }

    ModelLog boundedAt(long offset) {
        return new ModelLog(start, end, batches, records, committedEnd, Math.max(removalBound, offset), excused);
    }

    /** The offsets of the committed records that lack a key, are superseded, or are tombstones below the bound. */
    Set<Long> removable() {
        Set<Long> offsets = new HashSet<>(excused);
        Set<ByteString> laterKeys = new HashSet<>();
        for (int i = records.size() - 1; i >= 0; i--) {
            ModelRecord each = records.get(i);
            if (each.offset() < committedEnd
                    && (each.key() == null
                            || !laterKeys.add(each.key())
                            || (each.isTombstone() && each.offset() < removalBound))) {
                offsets.add(each.offset());
            }
        }
        return offsets;
    }

    List<ModelRecord> recordsBetween(long offset, long limit) {
        return records.stream()
                .filter(each -> each.offset() >= offset && each.offset() < limit)
                .toList();
    }

    /** The batches from the one that holds the offset, that lie wholly below the limit. */
    List<ByteString> contents(long offset, long limit) {
        return batches.stream()
                .filter(batch -> batch.endOffset() > offset && batch.endOffset() <= limit)
                .map(TestBatches::contentOf)
                .toList();
    }

    EpochEnd endOfLeaderEpoch(int leaderEpoch) {
        var found = new EpochEnd(Log.NO_LEADER_EPOCH, start);
        for (Batch batch : batches) {
            if (batch.leaderEpoch() <= leaderEpoch) {
                found = new EpochEnd(batch.leaderEpoch(), batch.endOffset());
            }
        }
        return found;
    }

    int nextSequenceOf(long producerId) {
        return batches.stream()
                .filter(batch -> batch.producerId() == producerId)
                .mapToInt(Batch::recordCount)
                .sum();
    }
}
