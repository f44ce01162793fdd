package dev.millrace.cli;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.storage.SavedLog;
import dev.millrace.records.Batch;
import dev.millrace.records.Codec;
import dev.millrace.records.Header;
import dev.millrace.records.RecordCursor;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** A report with a line for everything that was read, in place of a summary. */
final class LogListing extends LogReport {
    private final RecordCursor records = new RecordCursor();

    LogListing(OutputStream out, boolean isJson, boolean readsRecords) {
        super(out, isJson, readsRecords);
    }

    @Override
    public void log(SavedLog log) {
        print(line("log")
                .add("partition", PartitionId.of(log.getPartition()).toString())
                .add("start", log.getStartOffset())
                .add("high_watermark", log.getHighWatermark())
                .add("cleaned_end", log.getCleanedEnd())
                .add("removal_bound", log.getRemovalBound())
                .add("segments", log.getSegmentsCount()));
    }

    @Override
    public void file(Path file, long sizeBytes) {
        print(line("file").add("path", file.toString()).add("bytes", sizeBytes));
        super.file(file, sizeBytes);
    }

    @Override
    public void batch(long position, Batch batch) {
        print(describe(line("batch").add("position", position), batch));
        super.batch(position, batch);
    }

    @Override
    public void slot(long slot, long offset, long position, long maxTimestampBeforeMs) {
        FieldLine line = line("slot").add("number", slot).add("offset", offset).add("position", position);
        print(maxTimestampBeforeMs < 0 ? line : line.add("max_timestamp_before", maxTimestampBeforeMs));
    }

    @Override
    public void frame(long position, long sequence, int sizeBytes, String state) {
        print(line("frame")
                .add("position", position)
                .add("sequence", sequence)
                .add("bytes", sizeBytes)
                .add("state", state));
    }

    @Override
    public void entry(String type, PartitionId log, Batch batch) {
        print(describe(entry(type, log), batch));
        super.entry(type, log, batch);
    }

    @Override
    public void entry(String type, PartitionId log, OptionalLong offset) {
        print(offset.isEmpty() ? entry(type, log) : entry(type, log).add("offset", offset.getAsLong()));
    }

    @Override
    void sumUp() {}

    @Override
    void records(Batch batch) {
        for (records.open(batch); records.next(); ) {
            FieldLine line = line("record")
                    .add("offset", records.offset())
                    .add("timestamp", records.timestamp())
                    .bytes("key", records.copyKey())
                    .bytes("value", records.copyValue());
            List<FieldLine> headers =
                    records.headers().stream().map(LogListing::describe).toList();
            print(headers.isEmpty() ? line : line.add("headers", headers));
        }
    }

    private FieldLine entry(String type, PartitionId log) {
        return line("entry").add("type", type).add("partition", log.toString());
    }

    private static FieldLine describe(Header header) {
        return FieldLine.nested().add("name", header.name()).bytes("value", header.value());
    }

    private static FieldLine describe(FieldLine line, Batch batch) {
        line.add("offset", batch.baseOffset())
                .add("end", batch.endOffset())
                .add("records", batch.recordCount())
                .add("bytes", batch.sizeBytes())
                .add("leader_epoch", batch.leaderEpoch())
                .add("max_timestamp", batch.maxTimestamp())
                .flag("append_time", batch.hasAppendTime())
                .flag("control", batch.isControl());
        if (batch.codec() != Codec.NONE) {
            line.add("codec", Words.lastOf(batch.codec()));
        }
        if (batch.producerId() != Batch.NO_PRODUCER) {
            line.add("producer_id", batch.producerId())
                    .add("producer_epoch", batch.producerEpoch())
                    .add("sequence", batch.baseSequence());
        }
        return batch.hasDeleteHorizon() ? line.add("delete_horizon", batch.deleteHorizon()) : line;
    }
}
