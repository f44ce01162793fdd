package dev.millrace.server.settings;

import static dev.millrace.server.settings.Syntax.integer;
import static dev.millrace.server.settings.Syntax.milliseconds;
import static dev.millrace.server.settings.Syntax.whole;

import dev.millrace.broker.BrokerSettings;
import dev.millrace.coordinator.GroupSettings;
import dev.millrace.kafka.KafkaSettings;
import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.ControllerSettings;
import dev.millrace.metadata.OffsetsTopicSettings;
import dev.millrace.proto.Address;
import dev.millrace.raft.RaftSettings;
import dev.millrace.storage.StoreSettings;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The table of node settings. Cluster defaults for topics are in {@link TopicSetting}. */
final class Settings {
    private static final List<Setting<?>> ROWS = new ArrayList<>();
    private static final RaftSettings RAFT = RaftSettings.defaults(1, Map.of());
    private static final ControllerSettings CONTROLLER = ControllerSettings.DEFAULTS;
    private static final StoreSettings STORE = StoreSettings.DEFAULTS;
    private static final GroupSettings GROUPS = GroupSettings.DEFAULTS;

    static final Setting<Integer> NODE_ID = row(
            "node.id", 1, integer(0), "This node's number, unique in its cluster. Required if there are other nodes.");
    static final Setting<Set<Role>> ROLES = row(
            "process.roles",
            "broker,controller",
            Syntax::roles,
            "A `broker` keeps partitions and serves clients; a `controller` votes in the metadata quorum.");
    static final Setting<Map<Integer, Address>> VOTERS = row(
            "controller.quorum.voters",
            null,
            Syntax::voters,
            "The controllers, as `id@host:port` of each peer port; the same on every node. Unless set, this node is a cluster of one.");
    static final Setting<Path> DATA_FOLDER = row(
            "log.dirs",
            "data/server",
            Syntax::folder,
            "The one folder that holds this node's data. It is created if need be, and needs no formatting.");
    static final Setting<String> RACK =
            row("broker.rack", null, text -> text, "The rack or zone that this broker reports to clients.");

    static final Setting<Map<String, Address>> LISTENERS = row(
            "listeners",
            "PLAINTEXT://" + DefaultPorts.KAFKA.address() + ",CONTROLLER://" + DefaultPorts.PEER.address(),
            Syntax::listeners,
            "Where to listen, as `NAME://host:port`: the peer port, and the ports of Kafka clients. An empty host means every interface.");
    static final Setting<Map<String, Address>> ADVERTISED_LISTENERS = row(
            "advertised.listeners",
            null,
            Syntax::advertisedListeners,
            "Where others reach each listener. Unless set, where it listens, with this machine's name for every interface.");
    static final Setting<List<String>> CONTROLLER_LISTENER_NAMES = row(
            "controller.listener.names",
            "CONTROLLER",
            Syntax::listenerNames,
            "The listener that is the peer port, which carries Raft, heartbeats and replication. Every node has one.");
    static final Setting<Map<String, String>> PROTOCOLS = row(
            "listener.security.protocol.map",
            "PLAINTEXT:PLAINTEXT",
            Syntax::protocols,
            "Each listener's protocol, as `NAME:PROTOCOL`. Only `PLAINTEXT` is served; it is the peer port's default.");
    static final Setting<Address> GRPC_LISTENER = row(
            "grpc.listener",
            DefaultPorts.GRPC.address(),
            Syntax::address,
            "Where a broker serves gRPC, to the SDK and the CLI among others.");
    static final Setting<Address> GRPC_ADVERTISED_LISTENER = row(
            "grpc.advertised.listener",
            null,
            Syntax::reachableAddress,
            "Where clients reach the gRPC port. Unless set, where it listens, with this machine's name for every interface.");
    static final Setting<Address> HTTP_LISTENER = row(
            "http.listener",
            DefaultPorts.HTTP.address(),
            Syntax::address,
            "Where `/metrics`, `/healthz` and `/readyz` are served.");
    static final Setting<Integer> REQUEST_BYTES_MAX = row(
            "socket.request.max.bytes",
            KafkaSettings.DEFAULT_MAX_REQUEST_BYTES,
            integer(1),
            "The largest Kafka request. A larger one closes its connection.");

    static final Setting<Boolean> AUTO_CREATE_TOPICS =
            row("auto.create.topics.enable", false, Syntax::bool, "Whether a topic is created on first use.");
    static final Setting<Integer> DEFAULT_PARTITIONS = row(
            "num.partitions",
            CONTROLLER.defaultPartitions(),
            integer(1, ClusterLimits.TOPIC_PARTITIONS_MAX),
            "The partitions of a topic that is created without a count.");
    static final Setting<Integer> DEFAULT_REPLICAS = row(
            "default.replication.factor",
            null,
            integer(1, ClusterLimits.REPLICATION_FACTOR_MAX),
            "The replicas of a topic that is created without a count. Unless set, 3, or the number of brokers in a smaller cluster.");

    static final Setting<Integer> OFFSETS_PARTITIONS = row(
            "offsets.topic.num.partitions",
            CONTROLLER.offsetsTopic().partitions(),
            integer(1, OffsetsTopicSettings.PARTITIONS_MAX),
            "The partitions of `__consumer_offsets`, over which groups are spread. It counts only when the cluster is founded.");
    static final Setting<Integer> OFFSETS_REPLICAS = row(
            "offsets.topic.replication.factor",
            null,
            integer(1, ClusterLimits.REPLICATION_FACTOR_MAX),
            "The replicas of `__consumer_offsets`; groups wait for that many brokers. Unless set, one for each broker that has joined, up to 3 or a higher `default.replication.factor`. Raising it adds replicas; lowering it removes none.");
    static final Setting<Long> OFFSETS_RETENTION_MINUTES = row(
            "offsets.retention.minutes",
            TimeUnit.MILLISECONDS.toMinutes(GROUPS.offsetsRetentionMs()),
            whole(1, Integer.MAX_VALUE),
            "How long a group's offsets are kept once no member subscribes to their topic.");
    static final Setting<Long> OFFSETS_RETENTION_CHECK_MS = row(
            "offsets.retention.check.interval.ms",
            GROUPS.retentionCheckIntervalMs(),
            milliseconds(),
            "How often a coordinator looks for offsets that have expired.");
    static final Setting<Integer> OFFSET_METADATA_BYTES_MAX = row(
            "offset.metadata.max.bytes",
            GROUPS.metadataBytesMax(),
            integer(0, Short.MAX_VALUE),
            "The most metadata that a commit may carry for one partition.");
    static final Setting<Integer> GROUP_SESSION_MS_MIN = row(
            "group.min.session.timeout.ms",
            GROUPS.sessionTimeoutMsMin(),
            integer(1),
            "The shortest session that a member of a group may ask for.");
    static final Setting<Integer> GROUP_SESSION_MS_MAX = row(
            "group.max.session.timeout.ms",
            GROUPS.sessionTimeoutMsMax(),
            integer(1),
            "The longest session that a member of a group may ask for.");
    static final Setting<Integer> GROUP_SESSION_MS = row(
            "group.consumer.session.timeout.ms",
            GROUPS.sessionTimeoutMs(),
            integer(1),
            "How long a member of the consumer protocol may be silent before its partitions go to others, unless it names a time itself.");
    static final Setting<Integer> GROUP_HEARTBEAT_MS = row(
            "group.consumer.heartbeat.interval.ms",
            GROUPS.heartbeatIntervalMs(),
            integer(1),
            "The time between such a member's heartbeats, while its group is settled.");
    static final Setting<Integer> GROUP_INITIAL_DELAY_MS = row(
            "group.initial.rebalance.delay.ms",
            GROUPS.initialRebalanceDelayMs(),
            integer(0),
            "How long an empty group of the classic protocol waits for more members after the first.");
    static final Setting<Integer> GROUP_MEMBERS_MAX =
            row("group.max.size", GROUPS.membersMax(), integer(1), "The most members of a group, of any protocol.");

    static final Setting<Boolean> REBALANCE_LEADERS = row(
            "auto.leader.rebalance.enable",
            true,
            Syntax::bool,
            "Whether the controller hands partitions back to their preferred replicas, once those are in sync.");
    static final Setting<Long> REBALANCE_SECONDS = row(
            "leader.imbalance.check.interval.seconds",
            CONTROLLER.rebalanceIntervalMs() / 1000,
            whole(1, Integer.MAX_VALUE),
            "How often the controller looks for partitions to hand back.");
    static final Setting<Long> REPLICA_LAG_MS = row(
            "replica.lag.time.max.ms",
            BrokerSettings.DEFAULTS.replicaLagMs(),
            milliseconds(),
            "How long a follower may hold up a write before it leaves the ISR.");
    static final Setting<Long> BROKER_HEARTBEAT_MS = row(
            "broker.heartbeat.interval.ms",
            CONTROLLER.heartbeatMs(),
            milliseconds(),
            "The time between a broker's heartbeats to the controller.");
    static final Setting<Long> BROKER_SESSION_MS = row(
            "broker.session.timeout.ms",
            CONTROLLER.leaseMs(),
            milliseconds(),
            "How long a broker may be silent before it is fenced and its partitions get new leaders.");
    static final Setting<Long> QUORUM_HEARTBEAT_MS = row(
            "controller.quorum.heartbeat.interval.ms",
            RAFT.heartbeatMs(),
            milliseconds(),
            "The time between the active controller's heartbeats to the other nodes.");
    static final Setting<Long> QUORUM_ELECTION_MS = row(
            "controller.quorum.election.timeout.ms",
            RAFT.electionTimeoutMs(),
            milliseconds(),
            "The least silence from the active controller that starts an election.");
    static final Setting<Long> SNAPSHOT_BYTES = row(
            "metadata.log.max.record.bytes.between.snapshots",
            RAFT.snapshotAfterBytes(),
            whole(1, Long.MAX_VALUE),
            "How much of the metadata log is applied between snapshots.");

    static final Setting<Integer> JOURNAL_BYTES = row(
            "log.journal.bytes",
            STORE.journalBytes(),
            Syntax::mebibytes,
            "The size of the preallocated journal, which bounds the work of recovery.");
    static final Setting<Integer> CACHE_BYTES = row(
            "log.cache.bytes",
            STORE.cacheBytes(),
            Syntax::mebibytes,
            "Memory for recent batches, from which followers and live consumers read.");
    static final Setting<Long> CHECKPOINT_MS = row(
            "log.checkpoint.interval.ms",
            STORE.checkpointIntervalMs(),
            milliseconds(),
            "The longest that a record stays in the journal alone before it is synced in its segment.");
    static final Setting<Long> SCRUB_BYTES_PER_SECOND = row(
            "log.scrub.bytes.per.second",
            STORE.scrubBytesPerSecond(),
            whole(0, Integer.MAX_VALUE),
            "How fast stored records are read back in search of damage; 0 for not at all.");

    /** In the order of the reference page. */
    static final List<Setting<?>> ALL = List.copyOf(ROWS);

    private Settings() {}

    private static <T> Setting<T> row(
            String name, @Nullable Object defaultValue, Function<String, T> syntax, String help) {
        Setting<T> setting = new Setting<>(name, defaultValue == null ? null : defaultValue.toString(), syntax, help);
        ROWS.add(setting);
        return setting;
    }
}
