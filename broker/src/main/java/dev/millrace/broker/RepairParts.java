package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.PartitionId;
import dev.millrace.storage.Copy;
import dev.millrace.storage.CopyRange;
import dev.millrace.storage.StoredDamage;
import java.util.function.Consumer;

/** What every repair of a broker shares. */
record RepairParts(int nodeId, MetadataView metadata, BrokerSession session, StoredDamage store, Sources sources) {
    /** The replicas, this one included. */
    interface Sources {
        /** The callback runs once, perhaps at once. */
        void ask(int nodeId, PartitionId partition, CopyRange range, Consumer<Copy> callback);
    }
}
