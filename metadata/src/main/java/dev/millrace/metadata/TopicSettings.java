package dev.millrace.metadata;

import dev.millrace.metadata.settings.Layer;
import dev.millrace.metadata.settings.Layer.Source;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.records.Codec;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** A topic's settings: those given for it, over the cluster's defaults. Immutable. */
public final class TopicSettings {
    /** Whatever a topic asks for: a batch crosses a peer link in one frame, with room for what else that carries. */
    public static final int BATCH_BYTES_MAX = 100 << 20;

    /** What {@link #retentionMs} and {@link #retentionBytes} answer where nothing is deleted on their account. */
    public static final long UNLIMITED = -1;

    private static final int MAJORITY = -1;

    private final Map<String, String> given;
    private final Map<String, String> live;
    private final Map<String, String> file;
    private final int minInSyncReplicas;
    private final boolean synced;
    private final boolean unclean;
    private final int maxBatchBytes;
    private final int maxDecompressedBytes;
    private final long segmentBytes;
    private final long segmentMs;
    private final long segmentJitterMs;
    private final boolean deletes;
    private final boolean compacts;
    private final long retentionMs;
    private final long retentionBytes;
    private final double minDirtyRatio;
    private final long minCompactionLagMs;
    private final long maxCompactionLagMs;
    private final long tombstoneRetentionMs;
    private final boolean appendTime;
    private final long timestampBeforeMaxMs;
    private final long timestampAfterMaxMs;
    private final @Nullable Codec codec;
    private final int compressionLevel;

    /** The maps hold valid values, by their names on a topic. Topics share the last two, which must not change. */
    public TopicSettings(Map<String, String> given, Map<String, String> live, Map<String, String> file) {
        this.given = TreePMap.from(given);
        this.live = live;
        this.file = file;
        minInSyncReplicas = isSet(Settings.MIN_INSYNC_REPLICAS) ? get(Settings.MIN_INSYNC_REPLICAS) : MAJORITY;
        synced = get(Settings.DURABILITY).equals("synced");
        unclean = get(Settings.UNCLEAN_LEADER_ELECTION_ENABLE);
        maxBatchBytes = Math.min(BATCH_BYTES_MAX, get(Settings.MAX_MESSAGE_BYTES));
        maxDecompressedBytes = Math.min(Codec.MAX_DECOMPRESSED_BYTES, get(Settings.MAX_DECOMPRESSED_MESSAGE_BYTES));
        segmentBytes = get(Settings.SEGMENT_BYTES);
        segmentMs = get(Settings.SEGMENT_MS);
        segmentJitterMs = Math.min(segmentMs, get(Settings.SEGMENT_JITTER_MS));
        deletes = get(Settings.CLEANUP_POLICY).contains("delete");
        compacts = get(Settings.CLEANUP_POLICY).contains("compact");
        retentionMs = deletes ? get(Settings.RETENTION_MS) : UNLIMITED;
        retentionBytes = deletes ? Math.max(UNLIMITED, get(Settings.RETENTION_BYTES)) : UNLIMITED;
        minDirtyRatio = get(Settings.MIN_CLEANABLE_DIRTY_RATIO);
        minCompactionLagMs = get(Settings.MIN_COMPACTION_LAG_MS);
        maxCompactionLagMs = Math.max(minCompactionLagMs, get(Settings.MAX_COMPACTION_LAG_MS));
        tombstoneRetentionMs = get(Settings.DELETE_RETENTION_MS);
        appendTime = get(Settings.MESSAGE_TIMESTAMP_TYPE).equals("LogAppendTime");
        timestampBeforeMaxMs = get(Settings.MESSAGE_TIMESTAMP_BEFORE_MAX_MS);
        timestampAfterMaxMs = get(Settings.MESSAGE_TIMESTAMP_AFTER_MAX_MS);
        String compression = get(Settings.COMPRESSION_TYPE);
        codec = switch (compression) {
            case "producer" -> null;
            case "uncompressed" -> Codec.NONE;
            default -> Codec.named(compression);
        };
        compressionLevel = codec == null ? 0 : compressionLevel(codec);
    }

    /** In order of name. */
    public Map<String, String> given() {
        return given;
    }

    /** The ISR size below which nothing commits, for a partition with this many replicas. */
    public int minInSyncReplicas(int replicas) {
        return Math.min(replicas, minInSyncReplicas == MAJORITY ? replicas / 2 + 1 : minInSyncReplicas);
    }

    /** Whether a replica must sync a batch before it counts as holding it. */
    public boolean isSynced() {
        return synced;
    }

    /** Whether a replica that may lack committed records leads when no other can. */
    public boolean allowsUncleanElection() {
        return unclean;
    }

    public int maxBatchBytes() {
        return maxBatchBytes;
    }

    public long segmentBytes() {
        return segmentBytes;
    }

    /** The most that one record of a compressed batch may decompress to. */
    public int maxDecompressedBytes() {
        return maxDecompressedBytes;
    }

    public long segmentMs() {
        return segmentMs;
    }

    /** At most {@link #segmentMs}. */
    public long segmentJitterMs() {
        return segmentJitterMs;
    }

    /** Whether the cleanup policy has {@code delete}. It may have neither that nor {@code compact}. */
    public boolean deletes() {
        return deletes;
    }

    public boolean compacts() {
        return compacts;
    }

    /** {@link #UNLIMITED} also where the policy does not delete. */
    public long retentionMs() {
        return retentionMs;
    }

    /** For each partition. {@link #UNLIMITED} also where the policy does not delete. */
    public long retentionBytes() {
        return retentionBytes;
    }

    public double minDirtyRatio() {
        return minDirtyRatio;
    }

    public long minCompactionLagMs() {
        return minCompactionLagMs;
    }

    /** At least {@link #minCompactionLagMs}; {@link Long#MAX_VALUE} by default. */
    public long maxCompactionLagMs() {
        return maxCompactionLagMs;
    }

    /** How long a tombstone stays after every replica has compacted past it. */
    public long tombstoneRetentionMs() {
        return tombstoneRetentionMs;
    }

    /** Whether records carry the leader's time in place of the producer's. */
    public boolean usesAppendTime() {
        return appendTime;
    }

    /** How far a timestamp may be behind the leader's clock; {@link Long#MAX_VALUE} by default. */
    public long timestampBeforeMaxMs() {
        return timestampBeforeMaxMs;
    }

    /** How far a timestamp may be ahead of the leader's clock. */
    public long timestampAfterMaxMs() {
        return timestampAfterMaxMs;
    }

    /** The codec of stored batches, or null where each keeps its producer's. */
    public @Nullable Codec codec() {
        return codec;
    }

    /** The level for {@link #codec}; 0 where that has none. */
    public int compressionLevel() {
        return compressionLevel;
    }

    /** The level at which the broker compresses with that codec; 0 for one that has none. Not for the data path. */
    public int compressionLevel(Codec of) {
        return switch (of) {
            case GZIP -> get(Settings.COMPRESSION_GZIP_LEVEL);
            case LZ4 -> get(Settings.COMPRESSION_LZ4_LEVEL);
            case ZSTD -> get(Settings.COMPRESSION_ZSTD_LEVEL);
            case NONE, SNAPPY -> 0;
        };
    }

    /** Every value that the setting has, from the one that holds down to its default. */
    public List<Layer> layers(Setting<?> setting) {
        return Layer.present(
                new Layer(setting.key(), given.get(setting.key()), Source.TOPIC),
                new Layer(setting.brokerName(), live.get(setting.key()), Source.CLUSTER),
                new Layer(setting.brokerName(), file.get(setting.key()), Source.FILE),
                Layer.defaultOf(setting));
    }

    /** Any of a topic's settings, as it was written. Not for the data path. */
    public <T> T get(Setting<T> setting) {
        String key = setting.key();
        String value = given.getOrDefault(key, live.getOrDefault(key, file.get(key)));
        return value == null ? setting.byDefault() : setting.syntax().read(value);
    }

    /** Why these values cannot hold together, if they cannot. */
    public Optional<String> contradiction() {
        long mostMs = get(Settings.MAX_COMPACTION_LAG_MS);
        if (minCompactionLagMs > mostMs) {
            return Optional.of("min.compaction.lag.ms (" + minCompactionLagMs + ") is above max.compaction.lag.ms ("
                    + mostMs + "); lower the one, or raise the other");
        }
        return get(Settings.REMOTE_STORAGE_ENABLE)
                ? Optional.of("remote.storage.enable is true, but the cluster has no remote storage; leave it false")
                : Optional.empty();
    }

    private boolean isSet(Setting<?> setting) {
        return layers(setting).get(0).source() != Source.DEFAULT;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicSettings that
                && given.equals(that.given)
                && live.equals(that.live)
                && file.equals(that.file);
    }

    @Override
    public int hashCode() {
        return Objects.hash(given, live, file);
    }

    @Override
    public String toString() {
        return given + " over " + live + " over " + file;
    }
}
