package dev.millrace.kafka;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.settings.Described;
import dev.millrace.metadata.settings.Layer.Source;
import dev.millrace.metadata.settings.Syntax;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Text;
import java.util.List;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;

/** Settings, as the protocol describes them. */
final class ConfigEntries {
    /** The kinds of resource that have settings. */
    static final byte TOPIC = 2;

    static final byte BROKER = 4;
    static final byte GROUP = 32;

    private static final byte FROM_TOPIC = 1;
    private static final byte FROM_ONE_BROKER = 2;
    private static final byte FROM_ALL_BROKERS = 3;
    private static final byte FROM_NODE_SETTINGS = 4;
    private static final byte FROM_DEFAULT = 5;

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
            case BROKER -> FROM_ONE_BROKER;
            case CLUSTER -> FROM_ALL_BROKERS;
            case FILE -> FROM_NODE_SETTINGS;
            case DEFAULT -> FROM_DEFAULT;
        };
    }

    /** The node id that is a broker resource's name. */
    static Result<Integer> nodeId(String name) {
        try {
            return Result.ok(Integer.parseInt(name));
        } catch (NumberFormatException e) {
            return ConfigChanges.malformed(
                    "a broker is named by its node id, and all brokers by an empty name, not by " + Text.quote(name));
        }
    }

    static List<DescribeConfigsResourceResult> of(List<Described> settings) {
        return settings.stream().map(ConfigEntries::entry).toList();
    }

    /** What has been set for all brokers while they run. */
    static List<DescribeConfigsResourceResult> ofAllBrokers(MetadataImage image) {
        return Described.ofCluster(image).stream()
                .filter(described -> described.source() == Source.CLUSTER)
                .map(described -> entry(described).setName(described.setting().brokerName()))
                .toList();
    }

    /** Every group has the broker's {@code group.consumer.*} settings, under names that lack the first word. */
    static List<DescribeConfigsResourceResult> ofGroup(List<Described> broker) {
        return of(broker).stream()
                .filter(entry -> entry.name().startsWith("group.consumer."))
                .map(entry -> entry.setName(entry.name().substring("group.".length())))
                .toList();
    }

    private static DescribeConfigsResourceResult entry(Described described) {
        return new DescribeConfigsResourceResult()
                .setName(described.name())
                .setValue(described.value())
                .setConfigSource(source(described.source()))
                .setReadOnly(described.isReadOnly())
                .setConfigType(type(described.setting().syntax().type()))
                .setDocumentation(described.setting().help()
                        + (described.reason().isEmpty() ? "" : " From the nodes' files (" + described.reason() + ")."))
                .setSynonyms(described.layers().stream()
                        .filter(layer -> layer.value() != null)
                        .map(layer -> new DescribeConfigsSynonym()
                                .setName(layer.name())
                                .setValue(layer.value())
                                .setSource(source(layer.source())))
                        .toList());
    }

    private static byte type(Syntax.Type type) {
        return switch (type) {
            case BOOLEAN -> BOOLEAN;
            case STRING -> STRING;
            case INT -> INT;
            case LONG -> LONG;
            case DOUBLE -> DOUBLE;
            case LIST -> LIST;
        };
    }
}
