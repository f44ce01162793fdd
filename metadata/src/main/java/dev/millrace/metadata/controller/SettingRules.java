package dev.millrace.metadata.controller;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.pcollections.PSortedMap;
import org.pcollections.TreePMap;

/** Settings that are each valid, and yet cannot hold together. */
final class SettingRules {
    /** What an internal topic is created with. It inherits nothing from the cluster but the minimum ISR. */
    static final PSortedMap<String, String> INTERNAL_SETTINGS = TreePMap.from(Map.of(
            Settings.CLEANUP_POLICY.key(), "compact",
            Settings.DURABILITY.key(), "synced",
            Settings.UNCLEAN_LEADER_ELECTION_ENABLE.key(), "false",
            Settings.MESSAGE_TIMESTAMP_AFTER_MAX_MS.key(), Long.toString(Long.MAX_VALUE)));

    private static final TopicSettings INTERNAL = new TopicSettings(INTERNAL_SETTINGS, Map.of(), Map.of());

    /** Another value of any of these could lose a commit, or make the coordinator's writes fail. */
    private static final List<Setting<?>> FIXED_ON_INTERNAL = List.of(
            Settings.CLEANUP_POLICY,
            Settings.COMPRESSION_TYPE,
            Settings.DURABILITY,
            Settings.MAX_DECOMPRESSED_MESSAGE_BYTES,
            Settings.MESSAGE_TIMESTAMP_AFTER_MAX_MS,
            Settings.MESSAGE_TIMESTAMP_BEFORE_MAX_MS,
            Settings.MESSAGE_TIMESTAMP_TYPE,
            Settings.UNCLEAN_LEADER_ELECTION_ENABLE);

    private SettingRules() {}

    /** A minimum ISR that is inherited is capped at the replicas, so only the topic's own can be too high. */
    static Optional<Failure> checkTopic(TopicSettings settings, int replicationFactor) {
        int minIsr = settings.get(Settings.MIN_INSYNC_REPLICAS);
        if (hasOwnMinIsr(settings) && minIsr > replicationFactor) {
            return invalid("min.insync.replicas is " + minIsr + ", which a replication factor of " + replicationFactor
                    + " can never meet; set it to " + replicationFactor + " or less, or use more replicas");
        }
        return settings.contradiction().map(ErrorCode.INVALID_SETTING::because);
    }

    static Optional<Failure> checkInternal(String name, TopicSettings settings, int replicationFactor) {
        return brokenInternalRule(settings, replicationFactor / 2 + 1)
                .flatMap(rule ->
                        invalid("Topic '" + name + "' is internal: so that no committed offset is lost, its " + rule));
    }

    /** New defaults must not contradict each other, nor what a topic has set for itself. */
    static Optional<Failure> checkDefaults(ClusterSettings next, Collection<Topic> topics) {
        return next.plainTopic()
                .contradiction()
                .or(() -> topics.stream()
                        .flatMap(topic -> next
                                .ofTopic(topic.name(), topic.settings().given())
                                .contradiction()
                                .stream()
                                .map(reason -> "On topic '" + topic.name() + "', " + reason))
                        .findFirst())
                .map(ErrorCode.INVALID_SETTING::because);
    }

    static Optional<Failure> checkDefaultReplicas(ClusterSettings next, int brokers) {
        return next.live(Settings.DEFAULT_REPLICAS)
                .filter(replicas -> replicas > brokers)
                .flatMap(replicas -> invalid("default.replication.factor is " + replicas + ", but the cluster has "
                        + brokers + " broker(s), so no topic could be created with it; lower it, or add brokers"));
    }

    private static Optional<String> brokenInternalRule(TopicSettings settings, int majority) {
        if (hasOwnMinIsr(settings) && settings.get(Settings.MIN_INSYNC_REPLICAS) < majority) {
            return Optional.of("min.insync.replicas is at least " + majority);
        }
        if (settings.maxBatchBytes() < INTERNAL.maxBatchBytes()) {
            return Optional.of("max.message.bytes is at least " + INTERNAL.maxBatchBytes());
        }
        return FIXED_ON_INTERNAL.stream()
                .filter(setting -> !settings.get(setting).equals(INTERNAL.get(setting)))
                .findFirst()
                .map(setting -> setting.key() + " stays "
                        + INTERNAL.layers(setting).get(0).value());
    }

    private static boolean hasOwnMinIsr(TopicSettings settings) {
        return settings.given().containsKey(Settings.MIN_INSYNC_REPLICAS.key());
    }

    private static Optional<Failure> invalid(String message) {
        return Optional.of(ErrorCode.INVALID_SETTING.because(message));
    }
}
