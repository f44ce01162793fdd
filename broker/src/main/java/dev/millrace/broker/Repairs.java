package dev.millrace.broker;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.MetadataView;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Peers;
import dev.millrace.storage.JournaledStore;
import io.micrometer.core.instrument.MeterRegistry;

/** Fetches good copies of damaged batches from other replicas, and gives them this broker's. */
public final class Repairs {
    public Repairs(
            int nodeId,
            Loop loop,
            Peers peers,
            MetadataView metadata,
            BrokerSession session,
            JournaledStore store,
            MeterRegistry meters) {}

    /** Before the store closes. */
    public void close() {}
}
