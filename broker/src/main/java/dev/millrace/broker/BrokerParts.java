package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataView;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import dev.millrace.storage.LogStore;
import org.jspecify.annotations.Nullable;

/** What every partition of a broker shares. */
record BrokerParts(
        int nodeId,
        Loop loop,
        MetadataView metadata,
        BrokerSession session,
        LogStore store,
        BrokerSettings settings,
        Admission admission,
        Upkeep upkeep) {
    /** As {@link LogStore#whyNoAppend}, naming this broker. */
    @Nullable
    Failure whyNoAppend(int bytes) {
        Failure why = store.whyNoAppend(bytes);
        return why == null ? null : why.code().because("on broker " + nodeId + ", " + why.message());
    }
}
