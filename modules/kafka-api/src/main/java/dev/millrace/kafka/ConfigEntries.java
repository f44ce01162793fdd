package dev.millrace.kafka;

import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSetting;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.TopicSettings.Effective;
import dev.millrace.metadata.TopicSettings.Source;
import dev.millrace.service.Service.SettingValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;

/** Settings, as the protocol describes them. */
final class ConfigEntries {
    private static final byte FROM_TOPIC = 1;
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
            default -> FROM_NODE_SETTINGS;
            case DEFAULT -> FROM_DEFAULT;
        };
    }

    static List<DescribeConfigsResourceResult> ofTopic(Topic topic) {
        int replicas = topic.partitions().get(0).replicas().size();
        return topic.settings().effective(replicas).stream()
                .map(effective -> entry(effective.setting().topicName(), synonyms(effective, topic.settings()))
                        .setConfigType(type(effective.setting()))
                        .setDocumentation(effective.setting().help()))
                .toList();
    }

    /** They are read-only, since a node reads its settings once. */
    static List<DescribeConfigsResourceResult> ofNode(Map<String, SettingValue> settings) {
        List<DescribeConfigsResourceResult> entries = new ArrayList<>();
        new TreeMap<>(settings).forEach((name, setting) -> {
            var value = synonym(name, setting.value(), setting.given() ? FROM_NODE_SETTINGS : FROM_DEFAULT);
            var entry = entry(name, List.of(value))
                    .setReadOnly(true)
                    .setConfigType(ownType(name))
                    .setDocumentation(null);
            TopicSetting.namedOnNode(name)
                    .ifPresent(inherited -> entry.setConfigType(type(inherited)).setDocumentation(inherited.help()));
            entries.add(entry);
        });
        return entries;
    }

    /** The value that holds, and then each that it overrides. */
    private static List<DescribeConfigsSynonym> synonyms(Effective effective, TopicSettings settings) {
        TopicSetting setting = effective.setting();
        String nodeName = Objects.requireNonNullElse(setting.nodeName(), setting.topicName());
        List<DescribeConfigsSynonym> synonyms = new ArrayList<>();
        String name = effective.source() == Source.TOPIC ? setting.topicName() : nodeName;
        synonyms.add(synonym(name, effective.value(), source(effective.source())));
        String clusterValue = settings.clusterDefaults().get(setting.topicName());
        if (effective.source() == Source.TOPIC && clusterValue != null) {
            synonyms.add(synonym(nodeName, clusterValue, FROM_NODE_SETTINGS));
        }
        if (effective.source() != Source.DEFAULT) {
            synonyms.add(synonym(nodeName, setting.defaultValue(), FROM_DEFAULT));
        }
        return synonyms;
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
            case "auto.create.topics.enable" -> BOOLEAN;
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
                    "log.checkpoint.interval.ms",
                    "log.journal.bytes",
                    "node.id",
                    "num.partitions",
                    "socket.request.max.bytes" -> INT;
            case "metadata.log.max.record.bytes.between.snapshots", "replica.lag.time.max.ms" -> LONG;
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
