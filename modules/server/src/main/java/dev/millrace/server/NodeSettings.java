package dev.millrace.server;

import dev.millrace.broker.BrokerSettings;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.Endpoints;
import dev.millrace.proto.Address;
import dev.millrace.raft.RaftSettings;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What the core of a node needs to know, whether its runtime is real or simulated.
 *
 * @param endpoints as advertised; null on a node without the broker role
 */
public record NodeSettings(
        Path dataFolder,
        Address peerListener,
        @Nullable Endpoints endpoints,
        RaftSettings raft,
        ControllerSettings controller,
        StoreSettings store,
        CleanerSettings cleaner,
        BrokerSettings broker,
        GroupSettings groups) {
    public int nodeId() {
        return raft.nodeId();
    }
}
