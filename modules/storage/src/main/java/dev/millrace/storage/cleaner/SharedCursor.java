package dev.millrace.storage.cleaner;

import dev.millrace.records.Batch;
import dev.millrace.storage.Cleaning;
import dev.millrace.storage.SegmentSummary;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The store's one cursor, which passes take turns with. It stays open while one of them reads on. On the worker. */
final class SharedCursor implements Closeable {
    private record Open(Cleaning cleaning, SegmentSummary segment, Cleaning.Cursor cursor) {}

    private final Effort effort;
    private @Nullable Open open;
    private long nextOffset;

    SharedCursor(Effort effort) {
        this.effort = effort;
    }

    /** The batch that holds this offset of the segment. It is good until the next call. */
    @SuppressWarnings("ReferenceEquality") // Each pass has its own.
    Batch read(Cleaning cleaning, SegmentSummary segment, long offset) throws IOException {
        Open current = open;
        if (current == null || current.cleaning() != cleaning || current.segment() != segment || offset != nextOffset) {
            close();
            current = new Open(cleaning, segment, cleaning.open(segment, offset));
            open = current;
        }
        Batch batch = current.cursor().next();
        if (batch == null) {
            throw new IOException("the segment that ends at " + segment.endOffset() + " lacks offset " + offset);
        }
        effort.onRead(batch.sizeBytes());
        nextOffset = batch.endOffset();
        return batch;
    }

    @Override
    public void close() throws IOException {
        Open last = open;
        open = null;
        if (last != null) {
            last.cursor().close();
        }
    }
}
