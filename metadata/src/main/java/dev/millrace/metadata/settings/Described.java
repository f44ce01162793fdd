package dev.millrace.metadata.settings;

import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.Layer.Source;
import dev.millrace.metadata.settings.Setting.Scope;
import dev.millrace.proto.Result;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A setting as a topic, a broker or the cluster has it: what both front ends tell their clients. Lists of them are in
 * order of name.
 *
 * @param layers from the value that holds down to the default
 * @param reason whose files give the value, and why theirs, where it is the cluster's one value; else empty
 */
public record Described(String name, Setting<?> setting, List<Layer> layers, String reason) {
    /** No broker has this id, so it has only what the cluster gives all. */
    private static final int ANY_BROKER = -1;

    public static List<Described> ofTopic(Topic topic, ClusterSettings cluster) {
        return ofTopic(topic.settings(), topic.partitions().get(0).replicas().size()).stream()
                .map(described -> described.explainedBy(cluster))
                .toList();
    }

    /** For a topic whose partitions have this many replicas. */
    public static List<Described> ofTopic(TopicSettings settings, int replicas) {
        return sorted(Settings.ALL.stream().filter(Setting::isOnTopics).map(setting -> {
            var described = new Described(setting.key(), setting, settings.layers(setting), "");
            return setting.equals(Settings.MIN_INSYNC_REPLICAS)
                    ? described.holding(settings.minInSyncReplicas(replicas))
                    : described;
        }));
    }

    /** Every setting that can change while the cluster runs. Those of topics go by their names on a topic. */
    public static List<Described> ofCluster(MetadataImage image) {
        return sorted(Settings.ALL.stream()
                .filter(setting -> setting.scope() != Scope.START)
                .map(setting -> of(setting.key(), setting, image, ANY_BROKER)));
    }

    /** Every setting of a node. */
    public static Result<List<Described>> ofBroker(MetadataImage image, int nodeId) {
        return image.registered(nodeId)
                .map(broker -> sorted(Settings.ALL.stream()
                        .filter(setting -> setting.nodeName() != null)
                        .map(setting -> of(setting.brokerName(), setting, image, nodeId))));
    }

    public @Nullable String value() {
        return layers.get(0).value();
    }

    public Source source() {
        return layers.get(0).source();
    }

    /** Whether only a restart can change it. */
    public boolean isReadOnly() {
        return setting.scope() == Scope.START;
    }

    private static Described of(String name, Setting<?> setting, MetadataImage image, int nodeId) {
        var described = new Described(name, setting, image.settings().layers(setting, nodeId), "")
                .explainedBy(image.settings());
        return setting.equals(Settings.DEFAULT_REPLICAS) && described.value() == null
                ? described.holding(
                        NewTopic.usualReplicationFactor(image.brokers().size()))
                : described;
    }

    /** For a value that depends on a count of replicas or brokers. */
    private Described holding(int value) {
        Layer first = new Layer(layers.get(0).name(), Integer.toString(value), source());
        return new Described(
                name,
                setting,
                Stream.concat(Stream.of(first), layers.stream().skip(1)).toList(),
                reason);
    }

    private Described explainedBy(ClusterSettings cluster) {
        return source() == Source.FILE
                ? new Described(
                        name,
                        setting,
                        layers,
                        cluster.votes(setting).map(FileVotes::reason).orElse(""))
                : this;
    }

    private static List<Described> sorted(Stream<Described> settings) {
        return settings.sorted(Comparator.comparing(Described::name)).toList();
    }
}
