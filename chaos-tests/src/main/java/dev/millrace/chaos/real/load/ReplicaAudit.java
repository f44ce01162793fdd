package dev.millrace.chaos.real.load;

import dev.millrace.chaos.history.Cursor;
import dev.millrace.chaos.real.cluster.Node;
import dev.millrace.records.RecordCursor;
import java.util.List;

/** Reads a stopped node's segments as one more consumer, so that its replicas must hold all that clients saw. */
public final class ReplicaAudit {
    private ReplicaAudit() {}

    public static void check(Node node, String topicId, Ledger ledger) {
        List<Cursor> cursors = ledger.cursors(node + "'s disk");
        for (int partition = 0; partition < Ledger.PARTITIONS; partition++) {
            Cursor cursor = cursors.get(partition);
            node.log(topicId, partition).forEachBatch((batch, segment, position) -> {
                for (RecordCursor records = new RecordCursor(batch); records.next(); ) {
                    ledger.read(cursor, records.offset(), records.copyValue());
                }
                return true;
            });
            ledger.reachedEnd(cursor);
        }
    }
}
