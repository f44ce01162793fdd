package dev.millrace.metadata;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** A topic's settings: those given for it, over the cluster's defaults. Immutable. */
public final class TopicSettings {
    /** Where a value comes from. */
    public enum Source {
        TOPIC,
        CLUSTER,
        DEFAULT
    }

    /** The value that holds for a topic. */
    public record Effective(TopicSetting setting, String value, Source source) {}

    private static final int MAJORITY = -1;

    /** Whatever a topic asks for: a batch crosses a peer link in one frame, with room for what else that carries. */
    private static final int BATCH_BYTES_MAX = 100 << 20;

    private final Map<String, String> given;
    private final Map<String, String> clusterDefaults;
    private final int minInSyncReplicas;
    private final boolean synced;
    private final int maxBatchBytes;
    private final long segmentBytes;

    /** Both maps hold valid values, by their names on a topic. */
    public TopicSettings(Map<String, String> given, Map<String, String> clusterDefaults) {
        this.given = TreePMap.from(given);
        this.clusterDefaults = TreePMap.from(clusterDefaults);
        minInSyncReplicas = source(TopicSetting.MIN_INSYNC_REPLICAS) == Source.DEFAULT
                ? MAJORITY
                : Integer.parseInt(value(TopicSetting.MIN_INSYNC_REPLICAS));
        synced = value(TopicSetting.DURABILITY).equals("synced");
        maxBatchBytes = Math.min(BATCH_BYTES_MAX, Integer.parseInt(value(TopicSetting.MAX_MESSAGE_BYTES)));
        segmentBytes = Long.parseLong(value(TopicSetting.SEGMENT_BYTES));
    }

    /** In order of name. */
    public Map<String, String> given() {
        return given;
    }

    /** In order of name. */
    public Map<String, String> clusterDefaults() {
        return clusterDefaults;
    }

    /** The ISR size below which nothing commits, for a partition with this many replicas. */
    public int minInSyncReplicas(int replicas) {
        return Math.min(replicas, minInSyncReplicas == MAJORITY ? replicas / 2 + 1 : minInSyncReplicas);
    }

    /** Whether a replica must sync a batch before it counts as holding it. */
    public boolean isSynced() {
        return synced;
    }

    public int maxBatchBytes() {
        return maxBatchBytes;
    }

    public long segmentBytes() {
        return segmentBytes;
    }

    /** Every setting in order of name, for a topic whose partitions have this many replicas. */
    public List<Effective> effective(int replicas) {
        return Arrays.stream(TopicSetting.values())
                .map(setting -> new Effective(
                        setting,
                        setting == TopicSetting.MIN_INSYNC_REPLICAS
                                ? Integer.toString(minInSyncReplicas(replicas))
                                : value(setting),
                        source(setting)))
                .toList();
    }

    private String value(TopicSetting setting) {
        String name = setting.topicName();
        return given.getOrDefault(name, clusterDefaults.getOrDefault(name, setting.defaultValue()));
    }

    private Source source(TopicSetting setting) {
        if (given.containsKey(setting.topicName())) {
            return Source.TOPIC;
        }
        return clusterDefaults.containsKey(setting.topicName()) ? Source.CLUSTER : Source.DEFAULT;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicSettings that
                && given.equals(that.given)
                && clusterDefaults.equals(that.clusterDefaults);
    }

    @Override
    public int hashCode() {
        return Objects.hash(given, clusterDefaults);
    }

    @Override
    public String toString() {
        return given + " over " + clusterDefaults;
    }
}
