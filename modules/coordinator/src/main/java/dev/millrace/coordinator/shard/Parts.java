package dev.millrace.coordinator.shard;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.offsets.NewTopics;
import dev.millrace.metadata.MetadataView;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.SteadyClock;

/**
 * What all of a node's shards share.
 *
 * @param logs reaches every partition, wherever it is led
 */
record Parts(
        Loop loop,
        MetadataView metadata,
        Logs logs,
        GroupSettings settings,
        SteadyClock clock,
        NewTopics newTopics,
        Census census) {}
