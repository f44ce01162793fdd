package dev.millrace.metadata;

import dev.millrace.metadata.settings.Settings;
import java.util.Map;
import org.pcollections.TreePMap;

/**
 * What a node's part in the cluster's metadata takes from its settings.
 *
 * @param leaseMs how long a broker may be silent before it is fenced
 * @param rebalanceIntervalMs how often leadership is moved back to preferred replicas; 0 for never
 * @param file all that the node was started with, by key; it goes into the metadata log
 */
public record ControllerSettings(long heartbeatMs, long leaseMs, long rebalanceIntervalMs, Map<String, String> file) {
    public static final ControllerSettings DEFAULTS = new ControllerSettings(
            Settings.BROKER_HEARTBEAT_MS.byDefault(),
            Settings.BROKER_SESSION_MS.byDefault(),
            Settings.REBALANCE_SECONDS.byDefault() * 1000,
            Map.of());

    public ControllerSettings {
        file = TreePMap.from(file);
    }
}
