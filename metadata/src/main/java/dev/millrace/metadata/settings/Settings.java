package dev.millrace.metadata.settings;

import static dev.millrace.metadata.settings.Syntax.anyText;
import static dev.millrace.metadata.settings.Syntax.booleans;
import static dev.millrace.metadata.settings.Syntax.doubles;
import static dev.millrace.metadata.settings.Syntax.ints;
import static dev.millrace.metadata.settings.Syntax.longs;
import static dev.millrace.metadata.settings.Syntax.mebibytes;
import static dev.millrace.metadata.settings.Syntax.oneOf;
import static dev.millrace.metadata.settings.Syntax.positiveOrMinusOne;
import static dev.millrace.metadata.settings.Syntax.ratios;
import static dev.millrace.metadata.settings.Syntax.replicaLists;
import static dev.millrace.metadata.settings.Syntax.someOf;
import static dev.millrace.metadata.settings.Tiebreak.COMMON;
import static dev.millrace.metadata.settings.Tiebreak.FIRST_NODE;
import static dev.millrace.metadata.settings.Tiebreak.HIGHEST;
import static dev.millrace.metadata.settings.Tiebreak.ROOMIEST;
import static dev.millrace.metadata.settings.Tiebreak.favouring;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.settings.Setting.Scope;
import dev.millrace.proto.Address;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The table of every setting: of nodes, of the cluster and of topics. Files and calls are checked against it, clients
 * are told what it says, and docs/settings.md is generated from it.
 */
public final class Settings {
    private static final List<Setting<?>> ROWS = new ArrayList<>();

    public static final Setting<Integer> NODE_ID = atStart(
            "node.id", 1, ints(0), "This node's number, unique in its cluster. Required if there are other nodes.");
    public static final Setting<Set<Role>> ROLES = atStart(
            "process.roles",
            "broker,controller",
            Places.ROLES,
            "A `broker` keeps partitions and serves clients; a `controller` votes in the metadata quorum.");
    public static final Setting<Map<Integer, Address>> VOTERS = atStart(
            "controller.quorum.voters",
            null,
            Places.VOTERS,
            "The controllers, as `id@host:port` of each peer port; the same on every node. Unless set, this node is a cluster of one.");
    public static final Setting<Path> DATA_FOLDER = atStart(
            "log.dirs",
            "data/server",
            Places.FOLDER,
            "The one folder that holds this node's data. It is created if need be, and needs no formatting.");
    public static final Setting<String> RACK =
            atStart("broker.rack", null, anyText(), "The rack or zone that this broker reports to clients.");

    public static final Setting<Map<String, Address>> LISTENERS = atStart(
            "listeners",
            "PLAINTEXT://" + DefaultPorts.KAFKA.address() + ",CONTROLLER://" + DefaultPorts.PEER.address(),
            Places.LISTENERS,
            "Where to listen, as `NAME://host:port`: the peer port, and the ports of Kafka clients. An empty host means every interface.");
    public static final Setting<Map<String, Address>> ADVERTISED_LISTENERS = atStart(
            "advertised.listeners",
            null,
            Places.ADVERTISED_LISTENERS,
            "Where others reach each listener. Unless set, where it listens, with this machine's name for every interface.");
    public static final Setting<List<String>> CONTROLLER_LISTENER_NAMES = atStart(
            "controller.listener.names",
            "CONTROLLER",
            Places.LISTENER_NAMES,
            "The listener that is the peer port, which carries Raft, heartbeats and replication. Every node has one.");
    public static final Setting<Map<String, String>> PROTOCOLS = atStart(
            "listener.security.protocol.map",
            "PLAINTEXT:PLAINTEXT",
            Places.PROTOCOL_MAP,
            "Each listener's protocol, as `NAME:PROTOCOL`. Only `PLAINTEXT` is served; it is the peer port's default.");
    public static final Setting<Address> GRPC_LISTENER = atStart(
            "grpc.listener",
            DefaultPorts.GRPC.address(),
            Places.ADDRESS,
            "Where a broker serves gRPC, to the SDK and the CLI among others.");
    public static final Setting<Address> GRPC_ADVERTISED_LISTENER = atStart(
            "grpc.advertised.listener",
            null,
            Places.REACHABLE_ADDRESS,
            "Where clients reach the gRPC port. Unless set, where it listens, with this machine's name for every interface.");
    public static final Setting<Address> HTTP_LISTENER = atStart(
            "http.listener",
            DefaultPorts.HTTP.address(),
            Places.ADDRESS,
            "Where `/metrics`, `/healthz` and `/readyz` are served.");
    public static final Setting<Integer> REQUEST_BYTES_MAX = atStart(
            "socket.request.max.bytes",
            100 << 20,
            ints(1),
            "The largest Kafka request. A larger one closes its connection.");

    public static final Setting<Boolean> AUTO_CREATE_TOPICS =
            broker("auto.create.topics.enable", false, booleans(), "Whether a topic is created on first use.");
    public static final Setting<Integer> DEFAULT_PARTITIONS = cluster(
            "num.partitions",
            1,
            ints(1, ClusterLimits.TOPIC_PARTITIONS_MAX),
            HIGHEST,
            "The partitions of a topic that is created without a count.");
    public static final Setting<Integer> DEFAULT_REPLICAS = cluster(
            "default.replication.factor",
            null,
            ints(1, ClusterLimits.REPLICATION_FACTOR_MAX),
            HIGHEST,
            "The replicas of a topic that is created without a count. Unless set, 3, or the number of brokers in a smaller cluster.");

    public static final Setting<Integer> OFFSETS_PARTITIONS = agreed(
            "offsets.topic.num.partitions",
            16,
            ints(1, ClusterLimits.OFFSETS_PARTITIONS_MAX),
            HIGHEST,
            "The partitions of `__consumer_offsets`, over which groups are spread. It counts only when the cluster is founded.");
    public static final Setting<Integer> OFFSETS_REPLICAS = agreed(
            "offsets.topic.replication.factor",
            null,
            ints(1, ClusterLimits.REPLICATION_FACTOR_MAX),
            HIGHEST,
            "The replicas of `__consumer_offsets`; groups wait for that many brokers. Unless set, one for each broker that has joined, up to 3 or a higher `default.replication.factor`. Raising it adds replicas; lowering it removes none.");
    public static final Setting<Integer> OFFSETS_SEGMENT_BYTES = agreed(
            "offsets.topic.segment.bytes",
            16 << 20,
            ints(1 << 20),
            HIGHEST,
            "The `segment.bytes` that `__consumer_offsets` is created with.");
    public static final Setting<Integer> OFFSETS_RETENTION_MINUTES = atStart(
            "offsets.retention.minutes",
            10_080,
            ints(1),
            "How long a group's offsets are kept once no member subscribes to their topic.");
    public static final Setting<Long> OFFSETS_RETENTION_CHECK_MS = atStart(
            "offsets.retention.check.interval.ms",
            600_000,
            longs(1, Integer.MAX_VALUE),
            "How often a coordinator looks for offsets that have expired.");
    public static final Setting<Integer> OFFSET_METADATA_BYTES_MAX = atStart(
            "offset.metadata.max.bytes",
            4096,
            ints(0, Short.MAX_VALUE),
            "The most metadata that a commit may carry for one partition.");
    public static final Setting<Integer> GROUP_SESSION_MS_MIN = atStart(
            "group.min.session.timeout.ms",
            1000,
            ints(1),
            "The shortest session that a member of a group may ask for.");
    public static final Setting<Integer> GROUP_SESSION_MS_MAX = atStart(
            "group.max.session.timeout.ms",
            1_800_000,
            ints(1),
            "The longest session that a member of a group may ask for.");
    public static final Setting<Integer> GROUP_SESSION_MS = atStart(
            "group.consumer.session.timeout.ms",
            45_000,
            ints(1),
            "How long a member of the consumer protocol may be silent before its partitions go to others, unless it names a time itself.");
    public static final Setting<Integer> GROUP_HEARTBEAT_MS = atStart(
            "group.consumer.heartbeat.interval.ms",
            1000,
            ints(1),
            "The time between such a member's heartbeats, while its group is settled.");
    public static final Setting<Integer> GROUP_INITIAL_DELAY_MS = atStart(
            "group.initial.rebalance.delay.ms",
            0,
            ints(0),
            "How long an empty group of the classic protocol waits for more members after the first.");
    public static final Setting<Integer> GROUP_MEMBERS_MAX =
            atStart("group.max.size", 10_000, ints(1), "The most members of a group, of any protocol.");

    public static final Setting<Boolean> REBALANCE_LEADERS = cluster(
            "auto.leader.rebalance.enable",
            true,
            booleans(),
            favouring("false"),
            "Whether the controller hands partitions back to their preferred replicas, once those are in sync.");
    public static final Setting<Long> REBALANCE_SECONDS = atStart(
            "leader.imbalance.check.interval.seconds",
            30,
            longs(1, Integer.MAX_VALUE),
            "How often the controller looks for partitions to hand back.");
    public static final Setting<Long> REPLICA_LAG_MS = atStart(
            "replica.lag.time.max.ms",
            2000,
            longs(1, Integer.MAX_VALUE),
            "How long a follower may hold up a write before it leaves the ISR.");
    public static final Setting<Long> REPLICA_ABSENCE_MS = atStart(
            "replica.absence.max.ms",
            86_400_000,
            longs(100),
            "How long a replica that is away keeps tombstones from being removed. One that stays away longer may have to copy the partition anew.");
    public static final Setting<Integer> BROKER_HEARTBEAT_MS = atStart(
            "broker.heartbeat.interval.ms", 150, ints(1), "The time between a broker's heartbeats to the controller.");
    public static final Setting<Integer> BROKER_SESSION_MS = atStart(
            "broker.session.timeout.ms",
            1500,
            ints(1),
            "How long a broker may be silent before it is fenced and its partitions get new leaders.");
    public static final Setting<Integer> QUORUM_HEARTBEAT_MS = atStart(
            "controller.quorum.heartbeat.interval.ms",
            100,
            ints(1),
            "The time between the active controller's heartbeats to the other nodes.");
    public static final Setting<Integer> QUORUM_ELECTION_MS = atStart(
            "controller.quorum.election.timeout.ms",
            1000,
            ints(1),
            "The least silence from the active controller that starts an election.");
    public static final Setting<Long> SNAPSHOT_BYTES = atStart(
            "metadata.log.max.record.bytes.between.snapshots",
            8 << 20,
            longs(1),
            "How much of the metadata log is applied between snapshots.");

    public static final Setting<Integer> JOURNAL_BYTES = atStart(
            "log.journal.bytes",
            128 << 20,
            mebibytes(),
            "The size of the preallocated journal, which bounds the work of recovery.");
    public static final Setting<Integer> CACHE_BYTES = atStart(
            "log.cache.bytes",
            96 << 20,
            mebibytes(),
            "Memory for recent batches, from which followers and live consumers read.");
    public static final Setting<Integer> CHECKPOINT_MS = atStart(
            "log.checkpoint.interval.ms",
            30_000,
            ints(1),
            "The longest that a record stays in the journal alone before it is synced in its segment.");
    public static final Setting<Long> SCRUB_BYTES_PER_SECOND = broker(
            "log.scrub.bytes.per.second",
            4 << 20,
            longs(0, Integer.MAX_VALUE),
            "How fast stored records are read back in search of damage; 0 for not at all.");
    public static final Setting<Long> BACKFILL_BYTES_PER_SECOND = broker(
            "log.backfill.bytes.per.second",
            128 << 20,
            longs(1 << 20),
            "How fast consumers read from disk while producers write, on top of 16 times what those write.");
    public static final Setting<Long> RETENTION_CHECK_MS = atStart(
            "log.retention.check.interval.ms",
            300_000,
            longs(1),
            "The longest that a record which is already too old on arrival stays. Others go as soon as they are due.");
    public static final Setting<Boolean> CLEANER_ENABLE =
            broker("log.cleaner.enable", true, booleans(), "Whether this broker compacts its logs.");
    public static final Setting<Double> CLEANER_BYTES_PER_SECOND = broker(
            "log.cleaner.io.max.bytes.per.second",
            null,
            doubles(1024),
            "The most that compaction reads and writes, together. Unless set, 64 MiB, and more as the writes to compacted topics need it.");
    public static final Setting<Long> CLEANER_BACKOFF_MS = broker(
            "log.cleaner.backoff.ms", 1000, longs(0), "The least rest between two compactions of one partition.");
    public static final Setting<Long> CLEANER_MEMORY_BYTES = atStart(
            "log.cleaner.dedupe.buffer.size",
            64 << 20,
            longs(1 << 20),
            "Memory for the keys that compaction compares. Any number of keys can be compacted in it.");

    public static final Setting<List<String>> CLEANUP_POLICY = topic(
            "cleanup.policy",
            "log.cleanup.policy",
            "delete",
            someOf("compact", "delete"),
            COMMON,
            "Whether old records are deleted, compacted by key, both, or neither.");
    public static final Setting<Integer> COMPRESSION_GZIP_LEVEL = topic(
            "compression.gzip.level",
            "compression.gzip.level",
            "-1",
            positiveOrMinusOne(9),
            FIRST_NODE,
            "The level at which the broker compresses with gzip.");
    public static final Setting<Integer> COMPRESSION_LZ4_LEVEL = topic(
            "compression.lz4.level",
            "compression.lz4.level",
            "9",
            ints(1, 17),
            FIRST_NODE,
            "The level at which the broker compresses with lz4.");
    public static final Setting<String> COMPRESSION_TYPE = topic(
            "compression.type",
            "compression.type",
            "producer",
            oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
            FIRST_NODE,
            "The codec of stored batches; producer keeps each as it came.");
    public static final Setting<Integer> COMPRESSION_ZSTD_LEVEL = topic(
            "compression.zstd.level",
            "compression.zstd.level",
            "3",
            ints(-131_072, 22),
            FIRST_NODE,
            "The level at which the broker compresses with zstd.");
    public static final Setting<Long> DELETE_RETENTION_MS = topic(
            "delete.retention.ms",
            "log.cleaner.delete.retention.ms",
            "86400000",
            longs(0),
            HIGHEST,
            "How long a tombstone stays after every replica has compacted past it.");
    public static final Setting<String> DURABILITY = topic(
            "durability",
            "log.durability",
            "synced",
            oneOf("synced", "replicated"),
            favouring("synced"),
            "Whether a replica holds a record once it is synced, or once it is in memory.");
    public static final Setting<Long> MAX_COMPACTION_LAG_MS = topic(
            "max.compaction.lag.ms",
            "log.cleaner.max.compaction.lag.ms",
            Long.MAX_VALUE,
            longs(1),
            HIGHEST,
            "The longest that a record waits to be compacted.");
    public static final Setting<Integer> MAX_DECOMPRESSED_MESSAGE_BYTES = topic(
            "max.decompressed.message.bytes",
            "max.decompressed.message.bytes",
            "2147483639",
            ints(1, 2_147_483_639),
            HIGHEST,
            "The largest record that a compressed batch may hold, once decompressed. No batch may pass 64 MiB.");
    public static final Setting<Integer> MAX_MESSAGE_BYTES = topic(
            "max.message.bytes",
            "message.max.bytes",
            "1048588",
            ints(0),
            HIGHEST,
            "The largest batch, as sent. None may pass 100 MiB.");
    public static final Setting<Long> MESSAGE_TIMESTAMP_AFTER_MAX_MS = topic(
            "message.timestamp.after.max.ms",
            "log.message.timestamp.after.max.ms",
            "3600000",
            longs(0),
            HIGHEST,
            "How far a record's timestamp may be ahead of the broker's clock.");
    public static final Setting<Long> MESSAGE_TIMESTAMP_BEFORE_MAX_MS = topic(
            "message.timestamp.before.max.ms",
            "log.message.timestamp.before.max.ms",
            Long.MAX_VALUE,
            longs(0),
            HIGHEST,
            "How far a record's timestamp may be behind the broker's clock.");
    public static final Setting<String> MESSAGE_TIMESTAMP_TYPE = topic(
            "message.timestamp.type",
            "log.message.timestamp.type",
            "CreateTime",
            oneOf("CreateTime", "LogAppendTime"),
            FIRST_NODE,
            "Whether records carry the producer's time or the broker's.");
    public static final Setting<Double> MIN_CLEANABLE_DIRTY_RATIO = topic(
            "min.cleanable.dirty.ratio",
            "log.cleaner.min.cleanable.ratio",
            "0.5",
            ratios(),
            HIGHEST,
            "The share of a log that must be uncompacted before it is compacted.");
    public static final Setting<Long> MIN_COMPACTION_LAG_MS = topic(
            "min.compaction.lag.ms",
            "log.cleaner.min.compaction.lag.ms",
            "0",
            longs(0),
            HIGHEST,
            "How long a record is safe from compaction.");
    public static final Setting<Integer> MIN_INSYNC_REPLICAS = topic(
            "min.insync.replicas",
            "min.insync.replicas",
            "2",
            ints(1),
            HIGHEST,
            "The ISR size below which nothing commits; unless set, a majority of the replicas.");
    public static final Setting<Long> RETENTION_BYTES = topic(
            "retention.bytes",
            "log.retention.bytes",
            "-1",
            longs(Long.MIN_VALUE),
            ROOMIEST,
            "The bytes that a partition keeps; -1 for no limit.");
    public static final Setting<Long> RETENTION_MS = topic(
            "retention.ms",
            "log.retention.ms",
            "604800000",
            longs(-1),
            ROOMIEST,
            "How long records are kept; -1 for ever.");
    public static final Setting<Integer> SEGMENT_BYTES = topic(
            "segment.bytes",
            "log.segment.bytes",
            "1073741824",
            ints(1 << 20),
            HIGHEST,
            "The size at which a new segment starts.");
    public static final Setting<Long> SEGMENT_JITTER_MS = topic(
            "segment.jitter.ms",
            "log.roll.jitter.ms",
            "0",
            longs(0),
            FIRST_NODE,
            "The most that is taken, at random, off segment.ms.");
    public static final Setting<Long> SEGMENT_MS = topic(
            "segment.ms", "log.roll.ms", "604800000", longs(1), HIGHEST, "The age at which a new segment starts.");
    public static final Setting<Boolean> UNCLEAN_LEADER_ELECTION_ENABLE = topic(
            "unclean.leader.election.enable",
            "unclean.leader.election.enable",
            "false",
            booleans(),
            favouring("false"),
            "Whether a replica that may lack committed records can lead.");

    public static final Setting<Boolean> ERRORS_DEADLETTERQUEUE_GROUP_ENABLE = unused(
            "errors.deadletterqueue.group.enable",
            null,
            "false",
            booleans(),
            "Whether share groups may use the topic for records that they give up on.");
    public static final Setting<Long> FILE_DELETE_DELAY_MS = unused(
            "file.delete.delay.ms",
            "log.segment.delete.delay.ms",
            "60000",
            longs(0),
            "The wait before a dropped segment is unlinked.");
    public static final Setting<Long> FLUSH_MESSAGES = unused(
            "flush.messages",
            "log.flush.interval.messages",
            Long.MAX_VALUE,
            longs(1),
            "Records between syncs; see durability instead.");
    public static final Setting<Long> FLUSH_MS = unused(
            "flush.ms",
            "log.flush.interval.ms",
            Long.MAX_VALUE,
            longs(0),
            "Time between syncs; see durability instead.");
    public static final Setting<List<String>> FOLLOWER_REPLICATION_THROTTLED_REPLICAS = unused(
            "follower.replication.throttled.replicas",
            null,
            "",
            replicaLists(),
            "The replicas whose catch-up is throttled at the follower.");
    public static final Setting<Integer> INDEX_INTERVAL_BYTES = unused(
            "index.interval.bytes", "log.index.interval.bytes", "4096", ints(0), "Bytes of log for each index entry.");
    public static final Setting<List<String>> LEADER_REPLICATION_THROTTLED_REPLICAS = unused(
            "leader.replication.throttled.replicas",
            null,
            "",
            replicaLists(),
            "The replicas whose catch-up is throttled at the leader.");
    public static final Setting<Long> LOCAL_RETENTION_BYTES = unused(
            "local.retention.bytes",
            "log.local.retention.bytes",
            "-2",
            longs(-2),
            "With remote storage, the bytes kept locally; -2 follows retention.bytes.");
    public static final Setting<Long> LOCAL_RETENTION_MS = unused(
            "local.retention.ms",
            "log.local.retention.ms",
            "-2",
            longs(-2),
            "With remote storage, the time kept locally; -2 follows retention.ms.");
    public static final Setting<Boolean> PREALLOCATE = unused(
            "preallocate",
            "log.preallocate",
            "false",
            booleans(),
            "Whether a new segment is given its full size at once.");
    public static final Setting<Long> REMOTE_COPY_LAG_BYTES = unused(
            "remote.copy.lag.bytes",
            "log.remote.copy.lag.bytes",
            "-1",
            longs(-1),
            "The bytes by which copying to remote storage trails the log.");
    public static final Setting<Long> REMOTE_COPY_LAG_MS = unused(
            "remote.copy.lag.ms",
            "log.remote.copy.lag.ms",
            "0",
            longs(-1),
            "The time by which copying to remote storage trails the log.");
    public static final Setting<Boolean> REMOTE_LOG_COPY_DISABLE = unused(
            "remote.log.copy.disable", null, "false", booleans(), "Whether copying to remote storage is paused.");
    public static final Setting<Boolean> REMOTE_LOG_DELETE_ON_DISABLE = unused(
            "remote.log.delete.on.disable",
            null,
            "false",
            booleans(),
            "Whether turning remote storage off deletes what is there.");
    public static final Setting<Boolean> REMOTE_STORAGE_ENABLE = unused(
            "remote.storage.enable", null, "false", booleans(), "There is no remote storage, so true is refused.");
    public static final Setting<Integer> SEGMENT_INDEX_BYTES = unused(
            "segment.index.bytes",
            "log.index.size.max.bytes",
            "10485760",
            ints(4),
            "The size of a segment's index file.");

    public static final Setting<Integer> RETENTION_MINUTES = atStart(
            "log.retention.minutes",
            null,
            positiveOrMinusOne(Integer.MAX_VALUE),
            "Gives `log.retention.ms`, unless that is set.");
    public static final Setting<Integer> RETENTION_HOURS = atStart(
            "log.retention.hours",
            MILLISECONDS.toHours(RETENTION_MS.byDefault()),
            positiveOrMinusOne(Integer.MAX_VALUE),
            "Gives `log.retention.ms`, unless that or `log.retention.minutes` is set.");
    public static final Setting<Integer> ROLL_HOURS = atStart(
            "log.roll.hours",
            MILLISECONDS.toHours(SEGMENT_MS.byDefault()),
            ints(1),
            "Gives `log.roll.ms`, unless that is set.");
    public static final Setting<Integer> ROLL_JITTER_HOURS = atStart(
            "log.roll.jitter.hours",
            MILLISECONDS.toHours(SEGMENT_JITTER_MS.byDefault()),
            ints(0),
            "Gives `log.roll.jitter.ms`, unless that is set.");

    /** In the order of the reference page. */
    public static final List<Setting<?>> ALL = List.copyOf(ROWS);

    private Settings() {}

    private static <T> Setting<T> atStart(String name, @Nullable Object usual, Syntax<T> syntax, String help) {
        return row(name, name, Scope.START, usual, syntax, null, help);
    }

    /** Only files give it, and the cluster has one value. */
    private static <T> Setting<T> agreed(
            String name, @Nullable Object usual, Syntax<T> syntax, Tiebreak tiebreak, String help) {
        return row(name, name, Scope.START, usual, syntax, tiebreak, help);
    }

    private static <T> Setting<T> cluster(
            String name, @Nullable Object usual, Syntax<T> syntax, Tiebreak tiebreak, String help) {
        return row(name, name, Scope.CLUSTER, usual, syntax, tiebreak, help);
    }

    private static <T> Setting<T> broker(String name, @Nullable Object usual, Syntax<T> syntax, String help) {
        return row(name, name, Scope.BROKER, usual, syntax, null, help);
    }

    private static <T> Setting<T> topic(
            String name, String nodeName, Object usual, Syntax<T> syntax, Tiebreak tiebreak, String help) {
        return row(name, nodeName, Scope.TOPIC, usual, syntax, tiebreak, help);
    }

    private static <T> Setting<T> unused(
            String name, @Nullable String nodeName, Object usual, Syntax<T> syntax, String help) {
        return row(name, nodeName, Scope.TOPIC_WITHOUT_EFFECT, usual, syntax, FIRST_NODE, help);
    }

    private static <T> Setting<T> row(
            String key,
            @Nullable String nodeName,
            Scope scope,
            @Nullable Object usual,
            Syntax<T> syntax,
            @Nullable Tiebreak tiebreak,
            String help) {
        String defaultValue = usual == null ? null : usual.toString();
        var setting = new Setting<>(key, nodeName, scope, syntax, defaultValue, tiebreak, help);
        ROWS.add(setting);
        return setting;
    }
}
