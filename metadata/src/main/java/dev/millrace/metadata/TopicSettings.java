package dev.millrace.metadata;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.pcollections.TreePMap;

/** A topic's settings: those given for it, over the cluster's defaults. Immutable. */
public final class TopicSettings {
    /** Where a value comes from, strongest first. */
    public enum Source {
        TOPIC,
        /** Set on the running cluster. */
        CLUSTER,
        /** The active controller's own settings. */
        FILE,
        DEFAULT
    }

    /** A value of a setting, and where it comes from. */
    public record Effective(TopicSetting setting, String value, Source source) {}

    /** Whatever a topic asks for: a batch crosses a peer link in one frame, with room for what else that carries. */
    public static final int BATCH_BYTES_MAX = 100 << 20;

    private static final int MAJORITY = -1;

    private final Map<String, String> given;
    private final Map<String, String> live;
    private final Map<String, String> file;
    private final int minInSyncReplicas;
    private final boolean synced;
    private final boolean unclean;
    private final int maxBatchBytes;
    private final long segmentBytes;

    /** The maps hold valid values, by their names on a topic. */
    public TopicSettings(Map<String, String> given, Map<String, String> live, Map<String, String> file) {
        this.given = TreePMap.from(given);
        this.live = TreePMap.from(live);
        this.file = TreePMap.from(file);
        Effective minIsr = layers(TopicSetting.MIN_INSYNC_REPLICAS).get(0);
        minInSyncReplicas = minIsr.source() == Source.DEFAULT ? MAJORITY : Integer.parseInt(minIsr.value());
        synced = value(TopicSetting.DURABILITY).equals("synced");
        unclean = Boolean.parseBoolean(value(TopicSetting.UNCLEAN_LEADER_ELECTION_ENABLE));
        maxBatchBytes = Math.min(BATCH_BYTES_MAX, Integer.parseInt(value(TopicSetting.MAX_MESSAGE_BYTES)));
        segmentBytes = Long.parseLong(value(TopicSetting.SEGMENT_BYTES));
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

    /** Every setting in order of name, for a topic whose partitions have this many replicas. */
    public List<Effective> effective(int replicas) {
        return Arrays.stream(TopicSetting.values())
                .map(setting -> new Effective(
                        setting,
                        setting == TopicSetting.MIN_INSYNC_REPLICAS
                                ? Integer.toString(minInSyncReplicas(replicas))
                                : value(setting),
                        layers(setting).get(0).source()))
                .toList();
    }

    /** Every value that the setting has, from the one that holds down to its default. */
    public List<Effective> layers(TopicSetting setting) {
        List<Effective> layers = new ArrayList<>();
        for (Source source : Source.values()) {
            String value = switch (source) {
                case TOPIC -> given.get(setting.topicName());
                case CLUSTER -> live.get(setting.topicName());
                case FILE -> file.get(setting.topicName());
                case DEFAULT -> setting.defaultValue();
            };
            if (value != null) {
                layers.add(new Effective(setting, value, source));
            }
        }
        return layers;
    }

    private String value(TopicSetting setting) {
        return layers(setting).get(0).value();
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
