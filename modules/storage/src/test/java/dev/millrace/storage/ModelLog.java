package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a log should hold and answer, worked out the slow and obvious way. Immutable. */
record ModelLog(List<Batch> batches) {
    static final ModelLog EMPTY = new ModelLog(List.of());

    long end() {
        return batches.isEmpty() ? 0 : batches.get(batches.size() - 1).endOffset();
    }

    ModelLog plus(Batch batch) {
        return new ModelLog(Stream.concat(batches.stream(), Stream.of(batch)).toList());
    }

    ModelLog truncatedTo(long end) {
        return new ModelLog(
                batches.stream().filter(batch -> batch.endOffset() <= end).toList());
    }

    /** The batches from the one that holds the offset, that lie wholly below the end. */
    List<ByteString> contents(long offset, long end) {
        return batches.stream()
                .filter(batch -> batch.endOffset() > offset && batch.endOffset() <= end)
                .map(TestBatches::contentOf)
                .toList();
    }

    boolean holds(List<ByteString> contents) {
        return batches.size() == contents.size() && contents(0, Long.MAX_VALUE).equals(contents);
    }

    EpochEnd endOfLeaderEpoch(int leaderEpoch) {
        var found = new EpochEnd(Log.NO_LEADER_EPOCH, 0);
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

    Optional<TimedOffset> firstAtOrAfter(long timestampMs, long end) {
        return recordsBelow(end).stream()
                .filter(each -> each.timestampMs() >= timestampMs)
                .findFirst();
    }

    Optional<TimedOffset> latest(long end) {
        return recordsBelow(end).stream().reduce((best, each) -> each.timestampMs() > best.timestampMs() ? each : best);
    }

    private List<TimedOffset> recordsBelow(long end) {
        var found = new ArrayList<TimedOffset>();
        for (Batch batch : batches) {
            for (var records = new RecordCursor(batch); records.next() && records.offset() < end; ) {
                found.add(new TimedOffset(records.offset(), records.timestamp()));
            }
        }
        return found;
    }
}
