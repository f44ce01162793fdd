package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataView;
import dev.millrace.runtime.Loop;
import dev.millrace.storage.LogStore;

/** What every partition of a broker shares. */
record BrokerParts(
        int nodeId,
        Loop loop,
        MetadataView metadata,
        BrokerSession session,
        LogStore store,
        BrokerSettings settings,
        Admission admission,
        Upkeep upkeep) {}
