package dev.millrace.metadata;

import static dev.millrace.metadata.SettingValues.booleans;
import static dev.millrace.metadata.SettingValues.gzipLevels;
import static dev.millrace.metadata.SettingValues.ints;
import static dev.millrace.metadata.SettingValues.longs;
import static dev.millrace.metadata.SettingValues.oneOf;
import static dev.millrace.metadata.SettingValues.ratios;
import static dev.millrace.metadata.SettingValues.replicaLists;
import static dev.millrace.metadata.SettingValues.someOf;
import static dev.millrace.metadata.TopicSetting.Effect.IGNORED;
import static dev.millrace.metadata.TopicSetting.Effect.IN_EFFECT;
import static dev.millrace.metadata.TopicSetting.Effect.STORED;

import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Every setting that a topic has, in order of name. A constant's name, in lower case with dots, is the setting's. */
@SuppressWarnings("ImmutableEnumChecker") // SettingValues holds a pure function, which the checker cannot see
public enum TopicSetting {
    CLEANUP_POLICY(
            "log.cleanup.policy",
            someOf("compact", "delete"),
            "delete",
            STORED,
            "Whether old records are deleted, compacted by key, or both."),
    COMPRESSION_GZIP_LEVEL(
            "compression.gzip.level",
            gzipLevels(),
            "-1",
            STORED,
            "The level at which the broker compresses with gzip."),
    COMPRESSION_LZ4_LEVEL(
            "compression.lz4.level", ints(1, 17), "9", STORED, "The level at which the broker compresses with lz4."),
    COMPRESSION_TYPE(
            "compression.type",
            oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
            "producer",
            STORED,
            "The codec of stored batches; producer keeps each as it came."),
    COMPRESSION_ZSTD_LEVEL(
            "compression.zstd.level",
            ints(-131_072, 22),
            "3",
            STORED,
            "The level at which the broker compresses with zstd."),
    DELETE_RETENTION_MS(
            "log.cleaner.delete.retention.ms",
            longs(0),
            "86400000",
            STORED,
            "How long a tombstone outlives its first compaction."),
    DURABILITY(
            "log.durability",
            oneOf("synced", "replicated"),
            "synced",
            IN_EFFECT,
            "Whether a replica holds a record once it is synced, or once it is in memory."),
    ERRORS_DEADLETTERQUEUE_GROUP_ENABLE(
            null,
            booleans(),
            "false",
            STORED,
            "Whether share groups may use the topic for records that they give up on."),
    FILE_DELETE_DELAY_MS(
            "log.segment.delete.delay.ms",
            longs(0),
            "60000",
            IGNORED,
            "The wait before a dropped segment is unlinked."),
    FLUSH_MESSAGES(
            "log.flush.interval.messages",
            longs(1),
            "9223372036854775807",
            IGNORED,
            "Records between syncs; see durability instead."),
    FLUSH_MS(
            "log.flush.interval.ms",
            longs(0),
            "9223372036854775807",
            IGNORED,
            "Time between syncs; see durability instead."),
    FOLLOWER_REPLICATION_THROTTLED_REPLICAS(
            null, replicaLists(), "", STORED, "The replicas whose catch-up is throttled at the follower."),
    INDEX_INTERVAL_BYTES("log.index.interval.bytes", ints(0), "4096", IGNORED, "Bytes of log for each index entry."),
    LEADER_REPLICATION_THROTTLED_REPLICAS(
            null, replicaLists(), "", STORED, "The replicas whose catch-up is throttled at the leader."),
    LOCAL_RETENTION_BYTES(
            "log.local.retention.bytes",
            longs(-2),
            "-2",
            STORED,
            "With remote storage, the bytes kept locally; -2 follows retention.bytes."),
    LOCAL_RETENTION_MS(
            "log.local.retention.ms",
            longs(-2),
            "-2",
            STORED,
            "With remote storage, the time kept locally; -2 follows retention.ms."),
    MAX_COMPACTION_LAG_MS(
            "log.cleaner.max.compaction.lag.ms",
            longs(1),
            "9223372036854775807",
            STORED,
            "The longest that a record waits to be compacted."),
    MAX_DECOMPRESSED_MESSAGE_BYTES(
            "max.decompressed.message.bytes",
            ints(1, 2_147_483_639),
            "2147483639",
            STORED,
            "The limit on decompressed size."),
    MAX_MESSAGE_BYTES(
            "message.max.bytes", ints(0), "1048588", IN_EFFECT, "The largest batch, as sent. None may pass 100 MiB."),
    MESSAGE_TIMESTAMP_AFTER_MAX_MS(
            "log.message.timestamp.after.max.ms",
            longs(0),
            "3600000",
            STORED,
            "How far a record's timestamp may be ahead of the broker's clock."),
    MESSAGE_TIMESTAMP_BEFORE_MAX_MS(
            "log.message.timestamp.before.max.ms",
            longs(0),
            "9223372036854775807",
            STORED,
            "How far a record's timestamp may be behind the broker's clock."),
    MESSAGE_TIMESTAMP_TYPE(
            "log.message.timestamp.type",
            oneOf("CreateTime", "LogAppendTime"),
            "CreateTime",
            STORED,
            "Whether records carry the producer's time or the broker's."),
    MIN_CLEANABLE_DIRTY_RATIO(
            "log.cleaner.min.cleanable.ratio",
            ratios(),
            "0.5",
            STORED,
            "The share of a log that must be uncompacted before it is compacted."),
    MIN_COMPACTION_LAG_MS(
            "log.cleaner.min.compaction.lag.ms", longs(0), "0", STORED, "How long a record is safe from compaction."),
    MIN_INSYNC_REPLICAS(
            "min.insync.replicas",
            ints(1),
            "2",
            IN_EFFECT,
            "The ISR size below which nothing commits; unless set, a majority of the replicas."),
    PREALLOCATE(
            "log.preallocate", booleans(), "false", IGNORED, "Whether a new segment is given its full size at once."),
    REMOTE_COPY_LAG_BYTES(
            "log.remote.copy.lag.bytes",
            longs(-1),
            "-1",
            STORED,
            "The bytes by which copying to remote storage trails the log."),
    REMOTE_COPY_LAG_MS(
            "log.remote.copy.lag.ms",
            longs(-1),
            "0",
            STORED,
            "The time by which copying to remote storage trails the log."),
    REMOTE_LOG_COPY_DISABLE(null, booleans(), "false", STORED, "Whether copying to remote storage is paused."),
    REMOTE_LOG_DELETE_ON_DISABLE(
            null, booleans(), "false", STORED, "Whether turning remote storage off deletes what is there."),
    REMOTE_STORAGE_ENABLE(null, booleans(), "false", STORED, "Whether sealed segments move to remote storage."),
    RETENTION_BYTES(
            "log.retention.bytes",
            longs(Long.MIN_VALUE),
            "-1",
            STORED,
            "The bytes that a partition keeps; -1 for no limit."),
    RETENTION_MS("log.retention.ms", longs(-1), "604800000", STORED, "How long records are kept; -1 for ever."),
    SEGMENT_BYTES(
            "log.segment.bytes", ints(1 << 20), "1073741824", IN_EFFECT, "The size at which a new segment starts."),
    SEGMENT_INDEX_BYTES(
            "log.index.size.max.bytes", ints(4), "10485760", IGNORED, "The size of a segment's index file."),
    SEGMENT_JITTER_MS(
            "log.roll.jitter.ms", longs(0), "0", STORED, "The most that is taken, at random, off segment.ms."),
    SEGMENT_MS("log.roll.ms", longs(1), "604800000", STORED, "The age at which a new segment starts."),
    UNCLEAN_LEADER_ELECTION_ENABLE(
            "unclean.leader.election.enable",
            booleans(),
            "false",
            IN_EFFECT,
            "Whether a replica that may lack committed records can lead.");

    /** The kinds of value, named as Kafka names them. */
    public enum Type {
        BOOLEAN,
        STRING,
        INT,
        LONG,
        DOUBLE,
        LIST
    }

    /** What a setting does. All are validated, stored and described. */
    public enum Effect {
        IN_EFFECT,
        /** The feature that it controls is not there yet. */
        STORED,
        /** It tunes a part of Kafka that has no counterpart here. */
        IGNORED
    }

    private static final int VALUE_LENGTH_MAX = 32_767;

    private final String topicName = name().toLowerCase(Locale.ROOT).replace('_', '.');
    private final @Nullable String nodeName;
    private final SettingValues allowed;
    private final String defaultValue;
    private final Effect effect;
    private final String help;

    TopicSetting(@Nullable String nodeName, SettingValues allowed, String defaultValue, Effect effect, String help) {
        this.nodeName = nodeName;
        this.allowed = allowed;
        this.defaultValue = defaultValue;
        this.effect = effect;
        this.help = help;
    }

    /** By its name on a topic. */
    public static Optional<TopicSetting> named(String topicName) {
        return Arrays.stream(values())
                .filter(s -> s.topicName.equals(topicName))
                .findFirst();
    }

    /** By the name of the node setting that gives its cluster default. */
    public static Optional<TopicSetting> namedOnNode(String nodeName) {
        return Arrays.stream(values()).filter(s -> nodeName.equals(s.nodeName)).findFirst();
    }

    /** Checks settings given by their names on a topic. Answers with them in order, in their standard spelling. */
    public static Result<Map<String, String>> validate(Map<String, String> given) {
        Map<String, String> valid = new TreeMap<>();
        for (Map.Entry<String, String> entry : new TreeMap<>(given).entrySet()) {
            String name = entry.getKey();
            Result<String> value =
                    named(name).map(s -> s.validate(name, entry.getValue())).orElseGet(() -> unknown(name));
            if (!value.isOk()) {
                return value.failure().asResult();
            }
            valid.put(name, value.value());
        }
        return Result.ok(Collections.unmodifiableMap(valid));
    }

    /** Answers with the value in its standard spelling. A failure calls the setting {@code givenName}. */
    public Result<String> validate(String givenName, @Nullable String value) {
        if (value == null || value.length() > VALUE_LENGTH_MAX) {
            return invalid(givenName + " needs a value, of at most " + VALUE_LENGTH_MAX + " characters");
        }
        return allowed.read(value)
                .map(Result::ok)
                .orElseGet(() -> invalid(givenName + " must be " + allowedValues() + ", not " + Text.quote(value)));
    }

    public String topicName() {
        return topicName;
    }

    /** The node setting that gives its cluster default, if there is one. */
    public @Nullable String nodeName() {
        return nodeName;
    }

    public Type type() {
        return allowed.type();
    }

    /** The range or the choices, in words. */
    public String allowedValues() {
        return allowed.description();
    }

    /** That of {@link #MIN_INSYNC_REPLICAS} is for three replicas; {@link TopicSettings} knows it for any number. */
    public String defaultValue() {
        return defaultValue;
    }

    public Effect effect() {
        return effect;
    }

    public String help() {
        return help;
    }

    static Result<String> unknown(String name) {
        List<String> known = Arrays.stream(values()).map(s -> s.topicName).toList();
        String meant = namedOnNode(name).map(s -> s.topicName).orElse(name);
        return invalid("Unknown topic setting " + Text.quote(name) + NearestName.hint(meant, known));
    }

    private static Result<String> invalid(String message) {
        return ErrorCode.INVALID_SETTING.because(message).asResult();
    }
}
