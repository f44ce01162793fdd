package dev.millrace.broker;

import dev.millrace.records.Batch;
import dev.millrace.records.MalformedBatchException;
import dev.millrace.storage.Batches;
import java.nio.ByteBuffer;

/** Passes over what compaction has left with nothing for a reader. Several clients stall on an answer of only that. */
final class Gaps {
    private Gaps() {}

    /**
     * Drops the leading batches that have no record from the offset on, but never the last batch: it tells the reader
     * where the gap ends.
     *
     * @return whether what is left has such a record
     */
    static boolean skip(Batches batches, long offset) {
        ByteBuffer bytes = batches.bytes().nioBuffer();
        int position = bytes.position();
        while (true) {
            Batch batch = Batch.at(bytes, position);
            position += batch.sizeBytes();
            if (mayServe(batch, offset)) {
                return true;
            } else if (position == bytes.limit()) {
                return false;
            }
            batches.bytes().skipBytes(batch.sizeBytes());
        }
    }

    private static boolean mayServe(Batch batch, long offset) {
        try {
            return batch.hasRecordFrom(offset);
        } catch (MalformedBatchException e) {
            return true; // This node lacks the codec's library, which the reader may have.
        }
    }
}
