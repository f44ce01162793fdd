package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.TopicSettings.Effective;
import dev.millrace.metadata.TopicSettings.Source;
import dev.millrace.service.Service.SettingValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;

/** Settings, as the protocol describes them. */
final class ConfigEntries {
    /** The kinds of resource that have settings. */
    static final byte TOPIC = 2;

    static final byte BROKER = 4;
    static final byte GROUP = 32;

    private static final byte FROM_TOPIC = 1;
    private static final byte FROM_ALL_BROKERS = 3;
    private static final byte FROM_NODE_SETTINGS = 4;
    private static final byte FROM_DEFAULT = 5;

    private static final byte UNKNOWN = 0;
    private static final byte BOOLEAN = 1;
    private static final byte STRING = 2;
    private static final byte INT = 3;
    private static final byte LONG = 5;
    private static final byte DOUBLE = 6;
    private static final byte LIST = 7;

    private ConfigEntries() {}

    static byte source(Source source) {
        return switch (source) {
            case TOPIC -> FROM_TOPIC;
            case CLUSTER -> FROM_ALL_BROKERS;
            case FILE -> FROM_NODE_SETTINGS;
            case DEFAULT -> FROM_DEFAULT;
        };
    }

    static List<DescribeConfigsResourceResult> ofTopic(Topic topic) {
        int replicas = topic.partitions().get(0).replicas().size();
        return topic.settings().effective(replicas).stream()
                .map(effective -> documented(
                        entry(effective.setting().topicName(), synonyms(effective, topic.settings())),
                        effective.setting()))
                .toList();
    }

    /** What has been set for all brokers while they run. */
    static List<DescribeConfigsResourceResult> ofAllBrokers(MetadataImage image) {
        return Arrays.stream(TopicSetting.values())
                .flatMap(setting -> liveValue(setting, image)
                        .map(value -> entry(brokerName(setting), List.of(value)))
                        .map(entry -> documented(entry, setting))
                        .stream())
                .toList();
    }

    /** A node reads its settings once, so only the defaults of topic settings can change. */
    static List<DescribeConfigsResourceResult> ofNode(Map<String, SettingValue> settings, MetadataImage image) {
        List<DescribeConfigsResourceResult> entries = new ArrayList<>();
        new TreeMap<>(settings).forEach((name, setting) -> {
            var own = synonym(name, setting.value(), setting.given() ? FROM_NODE_SETTINGS : FROM_DEFAULT);
            TopicSetting inherited = TopicSetting.namedOnNode(name).orElse(null);
            if (inherited == null) {
                entries.add(entry(name, List.of(own))
                        .setReadOnly(true)
                        .setConfigType(ownType(name))
                        .setDocumentation(null));
            } else {
                var values = liveValue(inherited, image)
                        .map(live -> List.of(live, own))
                        .orElse(List.of(own));
                entries.add(documented(entry(name, values), inherited));
            }
        });
        return entries;
    }

    /** Every group has the node's {@code group.consumer.*} settings, under names that lack the first word. */
    static List<DescribeConfigsResourceResult> ofGroup(Map<String, SettingValue> settings, MetadataImage image) {
        return ofNode(settings, image).stream()
                .filter(entry -> entry.name().startsWith("group.consumer."))
                .map(entry -> entry.setName(entry.name().substring("group.".length())))
                .toList();
    }

    static String brokerName(TopicSetting setting) {
        return Objects.requireNonNullElse(setting.nodeName(), setting.topicName());
    }

    private static Optional<DescribeConfigsSynonym> liveValue(TopicSetting setting, MetadataImage image) {
        return Optional.ofNullable(image.liveTopicDefaults().get(setting.topicName()))
                .map(value -> synonym(brokerName(setting), value, FROM_ALL_BROKERS));
    }

    /** The value that holds, and then each that it overrides. */
    private static List<DescribeConfigsSynonym> synonyms(Effective effective, TopicSettings settings) {
        TopicSetting setting = effective.setting();
        return Stream.concat(
                        Stream.of(effective), settings.layers(setting).stream().skip(1))
                .map(layer -> synonym(
                        layer.source() == Source.TOPIC ? setting.topicName() : brokerName(setting),
                        layer.value(),
                        source(layer.source())))
                .toList();
    }

    private static DescribeConfigsResourceResult documented(DescribeConfigsResourceResult entry, TopicSetting setting) {
        return entry.setConfigType(type(setting)).setDocumentation(setting.help());
    }

    private static DescribeConfigsResourceResult entry(String name, List<DescribeConfigsSynonym> synonyms) {
        return new DescribeConfigsResourceResult()
                .setName(name)
                .setValue(synonyms.get(0).value())
                .setConfigSource(synonyms.get(0).source())
                .setSynonyms(synonyms);
    }

    private static DescribeConfigsSynonym synonym(String name, String value, byte source) {
        return new DescribeConfigsSynonym().setName(name).setValue(value).setSource(source);
    }

    private static byte type(TopicSetting setting) {
        return switch (setting.type()) {
            case BOOLEAN -> BOOLEAN;
            case STRING -> STRING;
            case INT -> INT;
            case LONG -> LONG;
            case DOUBLE -> DOUBLE;
            case LIST -> LIST;
        };
    }

    /** Of a node's setting that topics do not inherit. */
    private static byte ownType(String name) {
        return switch (name) {
            case "auto.create.topics.enable", "auto.leader.rebalance.enable" -> BOOLEAN;
            case "broker.rack",
                    "grpc.advertised.listener",
                    "grpc.listener",
                    "http.listener",
                    "listener.security.protocol.map" -> STRING;
            case "broker.heartbeat.interval.ms",
                    "broker.session.timeout.ms",
                    "controller.quorum.election.timeout.ms",
                    "controller.quorum.heartbeat.interval.ms",
                    "default.replication.factor",
                    "log.cache.bytes",
                    "group.consumer.heartbeat.interval.ms",
                    "group.consumer.session.timeout.ms",
                    "group.initial.rebalance.delay.ms",
                    "group.max.session.timeout.ms",
                    "group.max.size",
                    "group.min.session.timeout.ms",
                    "log.checkpoint.interval.ms",
                    "log.journal.bytes",
                    "node.id",
                    "num.partitions",
                    "offset.metadata.max.bytes",
                    "offsets.retention.minutes",
                    "offsets.topic.num.partitions",
                    "offsets.topic.replication.factor",
                    "socket.request.max.bytes" -> INT;
            case "leader.imbalance.check.interval.seconds",
                    "log.scrub.bytes.per.second",
                    "metadata.log.max.record.bytes.between.snapshots",
                    "offsets.retention.check.interval.ms",
                    "replica.lag.time.max.ms" -> LONG;
            case "advertised.listeners",
                    "controller.listener.names",
                    "controller.quorum.voters",
                    "listeners",
                    "log.dirs",
                    "process.roles" -> LIST;
            default -> UNKNOWN;
        };
    }
}
