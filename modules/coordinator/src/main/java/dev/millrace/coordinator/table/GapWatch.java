package dev.millrace.coordinator.table;

import dev.millrace.broker.InternalLogs.Replica;
import dev.millrace.records.Batch;
import java.nio.ByteBuffer;

/**
 * Tells whether a shelf may be applied over offsets that compaction has emptied. Any of them may have held a tombstone.
 * A log never has a value without the tombstone that follows it, so that is harmless to a shelf that has all it holds
 * from the log as it is now. Any other shelf may hold the value, and would keep it for ever.
 */
final class GapWatch {
    private static final long UNKNOWN = -1;

    private final Replica replica;

    /** The log's cleaned end when the shelf was last empty; unknown if that was in another run, or of another log. */
    private long cleanedEndAtStart = UNKNOWN;

    private long seenEnd;

    GapWatch(Replica replica) {
        this.replica = replica;
    }

    /** The shelf is empty, and the log is about to be read from its start. */
    void startedAfresh() {
        cleanedEndAtStart = replica.cleanedEnd();
    }

    /** The shelf is about to be taken as the store has it. */
    void forget() {
        cleanedEndAtStart = UNKNOWN;
    }

    /** A log that has been cut may grow back from a replica that has compacted more. */
    void logChanged() {
        if (replica.end() < seenEnd) {
            forget();
        }
        seenEnd = replica.end();
    }

    boolean mayHideTombstones(ByteBuffer batches) {
        if (cleanedEndAtStart == replica.cleanedEnd()) {
            return false;
        }
        for (int position = 0; position < batches.limit(); position += Batch.sizeAt(batches, position)) {
            Batch batch = Batch.at(batches, position);
            if (batch.recordCount() <= batch.lastOffsetDelta()) {
                return true;
            }
        }
        return false;
    }
}
