package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record as a value that can be compared. */
record ModelRecord(
        long offset,
        long timestampMs,
        @Nullable ByteString key,
        @Nullable ByteString value) {
    static List<ModelRecord> in(List<Batch> batches) {
        var found = new ArrayList<ModelRecord>();
        for (Batch batch : batches) {
            for (var cursor = new RecordCursor(batch); cursor.next(); ) {
                found.add(new ModelRecord(
                        cursor.offset(), cursor.timestamp(), copyOf(cursor.key()), copyOf(cursor.value())));
            }
        }
        return found;
    }

    boolean isTombstone() {
        return key != null && value == null;
    }

    TimedOffset timed() {
        return new TimedOffset(offset, timestampMs);
    }

    @Override
    public String toString() {
        return (isTombstone() ? "tombstone " : "record ") + (key == null ? "" : key.toStringUtf8()) + "@" + offset;
    }

    private static @Nullable ByteString copyOf(@Nullable ByteBuffer bytes) {
        return bytes == null ? null : ByteString.copyFrom(bytes);
    }
}
