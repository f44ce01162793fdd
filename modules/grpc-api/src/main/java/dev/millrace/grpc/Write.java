package dev.millrace.grpc;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.Logs;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.v1.Record;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.records.Header;
import dev.millrace.runtime.Text;
import dev.millrace.service.Gather;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Batches that succeed together or are reported as failed together: one, unless plain records had to be split. */
final class Write {
    /** A batch, and how many plain records it was made of: none, if the client made it. */
    private record Piece(PartitionId partition, ByteBuffer batch, int plainRecords) {}

    /**
     * How a write ended.
     *
     * @param outcome that of its first batch, if all were written
     * @param offsets of its plain records, in the order in which they were added
     * @param appendTimesMs likewise; empty, or 0 for a record, unless the topic stamps them
     */
    @SuppressWarnings("ArrayRecordComponent") // It is read once and never compared; a list would box each offset.
    record Ended(AppendOutcome outcome, long[] offsets, long[] appendTimesMs) {}

    private static final long[] NONE = {};

    private final List<Piece> pieces = new ArrayList<>(1);

    static Ended refused(Failure failure) {
        return new Ended(new AppendOutcome.Refused(failure), NONE, NONE);
    }

    void addBatch(PartitionId partition, ByteBuffer batch) {
        pieces.add(new Piece(partition, batch, 0));
    }

    /** Packs the records into as few batches as the topic's limit allows. */
    void addRecords(Topic topic, PartitionId partition, List<Record> records, Codec codec, long wallTimeMs) {
        int maxBytes = topic.settings().maxBatchBytes();
        long unpackedBytes = records.stream()
                .mapToLong(record -> record.getSerializedSize() + 12L)
                .sum();
        BatchBuilder builder = newBuilder(unpackedBytes, maxBytes);
        for (Record record : records) {
            byte[] key = record.hasKey() ? record.getKey().toByteArray() : null;
            byte[] value = record.hasValue() ? record.getValue().toByteArray() : null;
            List<Header> headers = headers(record);
            if (builder.recordCount() > 0
                    && builder.sizeBytes() + BatchBuilder.maxRecordBytes(key, value, headers) > maxBytes) {
                addBuilt(topic, partition, builder, codec);
                unpackedBytes -= builder.sizeBytes();
                builder = newBuilder(unpackedBytes, maxBytes);
            }
            builder.append(record.hasTimestampMs() ? record.getTimestampMs() : wallTimeMs, key, value, headers);
        }
        addBuilt(topic, partition, builder, codec);
    }

    void send(Logs logs, Acks acks, long timeoutMs, Consumer<Ended> callback) {
        Gather.<Piece, AppendOutcome>all(
                pieces,
                (piece, onOutcome) -> logs.append(piece.partition, piece.batch, acks, timeoutMs, onOutcome),
                outcomes -> callback.accept(combine(outcomes)));
    }

    private static BatchBuilder newBuilder(long recordBytes, int maxBytes) {
        return new BatchBuilder((int) Math.min(Batch.HEADER_BYTES + recordBytes, maxBytes));
    }

    private static List<Header> headers(Record record) {
        return record.getHeadersCount() == 0
                ? List.of()
                : record.getHeadersList().stream()
                        .map(header -> new Header(
                                header.getKey(),
                                header.hasValue() ? header.getValue().toByteArray() : null))
                        .toList();
    }

    private void addBuilt(Topic topic, PartitionId partition, BatchBuilder builder, Codec codec) {
        int maxBytes = topic.settings().maxBatchBytes();
        Batch batch = builder.build(codec);
        if (batch.sizeBytes() > maxBytes && builder.sizeBytes() <= maxBytes) {
            batch = builder.build(Codec.NONE); // Compression made it larger.
        }
        if (batch.sizeBytes() > maxBytes) {
            throw new BadRequest(ErrorCode.BATCH_TOO_LARGE.because("a record takes " + batch.sizeBytes()
                    + " bytes, and topic " + Text.quote(topic.name()) + " allows " + maxBytes
                    + "; make it smaller, or raise max.message.bytes"));
        }
        pieces.add(new Piece(partition, batch.bytes(), builder.recordCount()));
    }

    private Ended combine(List<AppendOutcome> outcomes) {
        int plainRecords = 0;
        for (int i = 0; i < outcomes.size(); i++) {
            if (!(outcomes.get(i) instanceof AppendOutcome.Done)) {
                return new Ended(failed(outcomes.get(i), plainRecords, outcomes), NONE, NONE);
            }
            plainRecords += pieces.get(i).plainRecords;
        }
        long[] offsets = new long[plainRecords];
        long[] appendTimesMs = NONE;
        int filled = 0;
        for (int i = 0; i < outcomes.size(); i++) {
            var done = (AppendOutcome.Done) outcomes.get(i);
            if (done.appendTimeMs() >= 0) {
                appendTimesMs = appendTimesMs.length == 0 ? new long[plainRecords] : appendTimesMs;
                Arrays.fill(appendTimesMs, filled, filled + pieces.get(i).plainRecords, done.appendTimeMs());
            }
            for (int delta = 0; delta < pieces.get(i).plainRecords; delta++) {
                offsets[filled++] = done.baseOffset() + delta;
            }
        }
        return new Ended(outcomes.get(0), offsets, appendTimesMs);
    }

    /** It is refused only if every batch was. Records are named by their indexes in the whole write. */
    private static AppendOutcome failed(AppendOutcome first, int recordsBefore, List<AppendOutcome> all) {
        if (!(first instanceof AppendOutcome.Refused refused)) {
            return first;
        }
        Failure failure = refused.failure();
        List<Integer> records =
                failure.records().stream().map(index -> recordsBefore + index).toList();
        return all.stream().allMatch(AppendOutcome.Refused.class::isInstance)
                ? new AppendOutcome.Refused(failure.about(records))
                : new AppendOutcome.Unknown(new Failure(
                        failure.code(), failure.message() + " (other records may have been written)", records));
    }
}
