package dev.millrace.bench;

import dev.millrace.records.Batch;
import dev.millrace.records.RecordCursor;
import java.nio.ByteBuffer;

/**
 * Checks that a compacted log holds each key's last record, at its offset, and no other. It needs no memory for that.
 */
final class SurvivorCheck {
    private final CompactionPlan plan;
    private final RecordCursor record = new RecordCursor();
    private final byte[] key;
    private long expected = -1;

    SurvivorCheck(CompactionPlan plan) {
        this.plan = plan;
        this.key = new byte[plan.keyBytes()];
        expectNext();
    }

    void accept(Batch batch) {
        for (record.open(batch); record.next(); expectNext()) {
            if (record.offset() != expected) {
                throw new BenchFailure("Offset " + expected + " should be next, but " + record.offset() + " is");
            }
            plan.keyAt(expected, key);
            ByteBuffer value = record.value();
            if (!ByteBuffer.wrap(key).equals(record.key()) || value == null || value.getLong(0) != expected) {
                throw new BenchFailure("The record at offset " + expected + " is not the one that was written there");
            }
        }
    }

    void finish() {
        if (expected != plan.records()) {
            throw new BenchFailure("The records from offset " + expected + " on are missing");
        }
    }

    private void expectNext() {
        do {
            expected++;
        } while (!plan.survives(expected));
    }
}
