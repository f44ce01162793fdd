package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchValidator;
import dev.millrace.storage.Findings;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** Prints damage and notes, and counts the rest. A failure to print is an {@link UncheckedIOException}. */
class LogReport implements Findings {
    private static final int BUFFER_BYTES = 64 << 10;

    private final OutputStream out;
    private final boolean isJson;
    private final boolean readsRecords;
    private Path file = Path.of("");
    private long files;
    private long bytes;
    private long batches;
    private long records;
    private long flaws;

    LogReport(OutputStream out, boolean isJson, boolean readsRecords) {
        this.out = new BufferedOutputStream(out, BUFFER_BYTES);
        this.isJson = isJson;
        this.readsRecords = readsRecords;
    }

    @Override
    public void file(Path next, long sizeBytes) {
        file = next;
        files++;
        bytes += sizeBytes;
    }

    @Override
    public void batch(long position, Batch batch) {
        take(batch);
    }

    @Override
    public void entry(String type, PartitionId log, Batch batch) {
        take(batch);
    }

    @Override
    public void damage(Path damaged, String evidence) {
        flaws++;
        remark("damage", damaged, evidence);
    }

    @Override
    public void note(Path noted, String remark) {
        remark("note", noted, remark);
    }

    /** The last line, if all that was asked for has been read. */
    void sumUp() {
        if (isJson) {
            print(line("summary")
                    .add("files", files)
                    .add("bytes", bytes)
                    .add("batches", batches)
                    .add("records", records)
                    .add("flaws", flaws));
        } else {
            print("Read " + Words.count(files, "file") + ", " + Words.size(bytes) + ", "
                    + Words.count(records, "record") + ": " + (flaws == 0 ? "no damage" : Words.count(flaws, "flaw"))
                    + ".");
        }
    }

    /** Takes a batch whose records were asked for, and are well formed. */
    void records(Batch batch) {}

    final long flaws() {
        return flaws;
    }

    final FieldLine line(String kind) {
        return FieldLine.of(kind, isJson);
    }

    final void print(Object line) {
        try {
            out.write(line.toString().getBytes(UTF_8));
            out.write('\n');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    final void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void take(Batch batch) {
        batches++;
        records += batch.recordCount();
        if (readsRecords) {
            Result<Batch> checked = BatchValidator.validateStored(batch.bytes());
            if (checked.isOk()) {
                records(batch);
            } else {
                damage(
                        file,
                        "the batch for offset " + batch.baseOffset() + " passes its checksum, but "
                                + checked.failure().message());
            }
        }
    }

    private void remark(String kind, Path about, String text) {
        print(
                isJson
                        ? line(kind).add("file", about.toString()).add("text", text)
                        : LogLine.escape(kind + ": " + about + ": " + text));
        flush();
    }
}
