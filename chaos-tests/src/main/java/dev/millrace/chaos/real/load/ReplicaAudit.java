package dev.millrace.chaos.real.load;

import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.history.Partition;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.chaos.real.cluster.StoredLog;
import dev.millrace.records.RecordCursor;

/** Reads a stopped node's segments as one more consumer, so that its replicas must hold all that may not go. */
public final class ReplicaAudit {
    private ReplicaAudit() {}

    public static void check(Node node, String topicId, Ledger ledger) {
        for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
            check(node + "'s disk", node.log(topicId, partition), ledger.partition(partition), ledger);
        }
    }

    /** The first segment begins no later than the log's start, and a log that is empty has none. */
    private static void check(String name, StoredLog log, Partition partition, Ledger ledger) {
        long start = log.firstOffset().orElseGet(() -> partition.highestRead() + 1);
        partition.retention().found(name, start);
        Cursor cursor = partition.cursorAtRest(name);
        cursor.seek(start);
        log.forEachBatch((batch, segment, position) -> {
            for (RecordCursor records = new RecordCursor(batch); records.next(); ) {
                byte[] payload = ledger.subject().payloadOf(records.copyKey(), records.copyValue(), records.headers());
                ledger.read(cursor, records.offset(), payload);
            }
            cursor.passTo(batch.endOffset());
            return true;
        });
        cursor.reachedEnd();
    }
}
