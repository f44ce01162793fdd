package dev.millrace.coordinator.stored;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.coordinator.table.Table;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Any number of deletions. A few are all or none; many go in parts, in order. */
public final class LongWrite {
    private static final int PART_BYTES = 1 << 20;

    /** The most that a record adds to its key and value. */
    private static final int RECORD_OVERHEAD_BYTES = 36;

    private final Table table;
    private List<Entry> part = new ArrayList<>();
    private long partBytes;
    private boolean perhapsPartlyWritten;

    public LongWrite(Table table) {
        this.table = table;
    }

    /** What the entry takes in a batch. */
    public static int bytesOf(Entry entry) {
        ByteString value = entry.value();
        return RECORD_OVERHEAD_BYTES + entry.key().size() + (value == null ? 0 : value.size());
    }

    public static long bytesOf(List<Entry> entries) {
        return entries.stream().mapToLong(LongWrite::bytesOf).sum();
    }

    public void delete(ByteString key) {
        if (partBytes >= PART_BYTES) {
            // If this part fails it ends the table, and so the last part fails too.
            table.write(part, outcome -> {});
            part = new ArrayList<>();
            partBytes = 0;
            perhapsPartlyWritten = true;
        }
        var entry = new Entry(key, null);
        part.add(entry);
        partBytes += bytesOf(entry);
    }

    public void finish(Consumer<Failure> onFailure, Runnable onCommitted) {
        table.write(part, outcome -> outcome.map(this::outcomeOf).ifPresentOrElse(onFailure, onCommitted));
    }

    /** What to report if the change cannot be finished. */
    public Failure outcomeOf(Failure failure) {
        return perhapsPartlyWritten
                ? ErrorCode.TIMED_OUT.because("part of the change may have been made: " + failure.message())
                : failure;
    }
}
