package dev.millrace.service;

import dev.millrace.broker.Logs;
import dev.millrace.coordinator.ClassicGroups;
import dev.millrace.coordinator.Groups;
import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.Address;
import dev.millrace.runtime.Loop;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;

/**
 * A node, as its front ends see it.
 *
 * @param localLogs serves what this node leads, and refuses the rest: for clients that find leaders themselves
 * @param routedLogs serves any partition, by forwarding to its leader
 * @param localGroups serves the groups that this node coordinates, and refuses the rest
 * @param classicGroups the same groups, by Kafka's classic protocol
 * @param routedGroups serves any group, by forwarding to its coordinator
 * @param voters the controllers' peer addresses
 */
public record Service(
        int nodeId,
        Loop loop,
        MetadataView metadata,
        ClusterAdmin admin,
        Logs localLogs,
        Logs routedLogs,
        Lags lags,
        LogDirs logDirs,
        Groups localGroups,
        ClassicGroups classicGroups,
        Groups routedGroups,
        Map<Integer, Address> voters,
        MeterRegistry meters) {
    /** Whether a topic is now created on first use. */
    public boolean autoCreateTopics() {
        return metadata.image().settings().get(Settings.AUTO_CREATE_TOPICS, nodeId);
    }
}
