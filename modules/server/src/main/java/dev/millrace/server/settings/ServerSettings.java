package dev.millrace.server.settings;

import dev.millrace.broker.BrokerSettings;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.kafka.KafkaSettings;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.Address;
import dev.millrace.raft.RaftSettings;
import dev.millrace.server.NodeSettings;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a real node needs, checked.
 *
 * @param kafka has no listeners on a node without the broker role
 * @param grpcListener null on a node without the broker role
 * @param withoutEffect the names of settings that were given and accepted, and that change nothing here
 */
public record ServerSettings(
        NodeSettings node,
        KafkaSettings kafka,
        @Nullable Address grpcListener,
        Address httpListener,
        List<String> withoutEffect) {

    /**
     * Checks the given settings, and fills in the rest.
     *
     * @throws InvalidSettings with every problem found
     */
    public static ServerSettings from(GivenSettings given) {
        Values values = new Values(given);
        Topology topology = new Topology(values);
        topology.check();
        checkHeartbeat(values, Settings.BROKER_HEARTBEAT_MS, Settings.BROKER_SESSION_MS);
        checkHeartbeat(values, Settings.QUORUM_HEARTBEAT_MS, Settings.QUORUM_ELECTION_MS);
        checkHeartbeat(values, Settings.GROUP_HEARTBEAT_MS, Settings.GROUP_SESSION_MS);
        checkSessionLimits(values);
        new TopicSettings(Map.of(), Map.of(), values.byKey())
                .contradiction()
                .ifPresent(reason -> values.refuse(Settings.MIN_COMPACTION_LAG_MS, reason));
        values.throwIfRefused();
        return new ServerSettings(
                node(values, topology),
                new KafkaSettings(topology.kafkaListeners(), values.get(Settings.REQUEST_BYTES_MAX)),
                topology.isBroker() ? values.get(Settings.GRPC_LISTENER) : null,
                values.get(Settings.HTTP_LISTENER),
                values.withoutEffect());
    }

    /** Every address that the node listens on, by what it serves there. */
    public Map<String, Address> ports() {
        Map<String, Address> ports = new LinkedHashMap<>();
        kafka.listeners().forEach((name, address) -> ports.put("Kafka (" + name + ")", address));
        if (grpcListener != null) {
            ports.put("gRPC", grpcListener);
        }
        ports.put("HTTP", httpListener);
        ports.put("peers", node.peerListener());
        return ports;
    }

    private static <T extends Number> void checkHeartbeat(Values values, Setting<T> heartbeatMs, Setting<T> timeoutMs) {
        if (values.areReadable(heartbeatMs, timeoutMs)
                && values.get(heartbeatMs).longValue() > values.get(timeoutMs).longValue() / 2) {
            values.refuse(
                    heartbeatMs,
                    "give at most half of " + timeoutMs.key() + ", which is " + values.get(timeoutMs)
                            + ", or raise that");
        }
    }

    private static void checkSessionLimits(Values values) {
        Setting<Integer> least = Settings.GROUP_SESSION_MS_MIN;
        Setting<Integer> most = Settings.GROUP_SESSION_MS_MAX;
        if (values.areReadable(least, most) && values.get(least) > values.get(most)) {
            values.refuse(least, "give at most " + most.key() + ", which is " + values.get(most) + ", or raise that");
        }
    }

    private static NodeSettings node(Values values, Topology topology) {
        return new NodeSettings(
                values.get(Settings.DATA_FOLDER),
                topology.peerListener(),
                topology.isBroker() ? topology.endpoints() : null,
                new RaftSettings(
                        values.get(Settings.NODE_ID),
                        topology.voters(),
                        values.get(Settings.QUORUM_HEARTBEAT_MS),
                        values.get(Settings.QUORUM_ELECTION_MS),
                        values.get(Settings.SNAPSHOT_BYTES)),
                new ControllerSettings(
                        values.get(Settings.BROKER_HEARTBEAT_MS),
                        values.get(Settings.BROKER_SESSION_MS),
                        values.get(Settings.REBALANCE_SECONDS) * 1000,
                        values.byKey()),
                new StoreSettings(
                        values.get(Settings.JOURNAL_BYTES),
                        values.get(Settings.CACHE_BYTES),
                        StoreSettings.DEFAULTS.segmentBytes(),
                        values.get(Settings.CHECKPOINT_MS),
                        values.get(Settings.SCRUB_BYTES_PER_SECOND),
                        StoreSettings.DEFAULTS.scrubRestMs()),
                new CleanerSettings(
                        values.get(Settings.CLEANER_ENABLE),
                        values.ifGiven(Settings.CLEANER_BYTES_PER_SECOND)
                                .map(Double::longValue)
                                .orElse(CleanerSettings.AS_NEEDED),
                        values.get(Settings.CLEANER_MEMORY_BYTES),
                        values.get(Settings.CLEANER_BACKOFF_MS)),
                new BrokerSettings(
                        values.get(Settings.REPLICA_LAG_MS),
                        values.get(Settings.REPLICA_ABSENCE_MS),
                        values.get(Settings.RETENTION_CHECK_MS)),
                groups(values));
    }

    private static GroupSettings groups(Values values) {
        return new GroupSettings(
                values.get(Settings.GROUP_SESSION_MS_MIN),
                values.get(Settings.GROUP_SESSION_MS_MAX),
                values.get(Settings.GROUP_SESSION_MS),
                values.get(Settings.GROUP_HEARTBEAT_MS),
                values.get(Settings.GROUP_INITIAL_DELAY_MS),
                values.get(Settings.GROUP_MEMBERS_MAX),
                values.get(Settings.OFFSET_METADATA_BYTES_MAX),
                TimeUnit.MINUTES.toMillis(values.get(Settings.OFFSETS_RETENTION_MINUTES)),
                values.get(Settings.OFFSETS_RETENTION_CHECK_MS));
    }
}
