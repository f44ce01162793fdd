package dev.millrace.server;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Setting;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.storage.cleaner.CleanerSettings;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands a node's parts the values that are set while it runs, in place of those that it started with. On the loop. */
final class LiveSettings {
    private static final Logger LOG = LoggerFactory.getLogger(LiveSettings.class);

    private final NodeSettings node;
    private final MetadataView metadata;

    /** Parts must be added before the metadata log is replayed. */
    LiveSettings(NodeSettings node, MetadataView metadata) {
        this.node = node;
        this.metadata = metadata;
    }

    /** The settings of topics that this file would give another value than the cluster's, each with the latter. */
    static List<String> overruled(Map<String, String> file, ClusterSettings cluster) {
        var own = new TopicSettings(Map.of(), cluster.topicDefaults().live(), file);
        TopicSettings holding = cluster.plainTopic();
        return Settings.ALL.stream()
                .filter(setting -> setting.scope() == Setting.Scope.TOPIC && file.containsKey(setting.key()))
                .filter(setting -> !own.get(setting).equals(holding.get(setting)))
                .map(setting -> setting.brokerName() + " is " + holding.get(setting) + ", not " + own.get(setting))
                .toList();
    }

    void followScrubRate(Consumer<Long> scrub) {
        follow(
                Settings.SCRUB_BYTES_PER_SECOND.key(),
                cluster -> cluster.live(Settings.SCRUB_BYTES_PER_SECOND, node.nodeId())
                        .orElse(node.store().scrubBytesPerSecond()),
                scrub);
    }

    void followCleaner(Consumer<CleanerSettings> cleaner) {
        CleanerSettings usual = node.cleaner();
        int nodeId = node.nodeId();
        follow(
                "the cleaner",
                cluster -> new CleanerSettings(
                        cluster.live(Settings.CLEANER_ENABLE, nodeId).orElse(usual.enabled()),
                        cluster.live(Settings.CLEANER_BYTES_PER_SECOND, nodeId)
                                .map(Double::longValue)
                                .orElse(usual.bytesPerSecond()),
                        usual.memoryBytes(),
                        cluster.live(Settings.CLEANER_BACKOFF_MS, nodeId).orElse(usual.backoffMs())),
                cleaner);
    }

    /** Once the node has caught up, and from then on. In Kafka a broker's own file counts, so people expect it to. */
    void warnOfOverruledFile() {
        warn(metadata.image().settings());
        metadata.watch(change -> {
            if (!controllersFile(change.before().settings()).equals(controllersFile(change.after().settings()))) {
                warn(change.after().settings());
            }
        });
    }

    private void warn(ClusterSettings cluster) {
        List<String> overruled = overruled(node.controller().topicDefaults(), cluster);
        if (!overruled.isEmpty()) {
            LOG.warn(
                    "Topics follow the active controller's file, not node {}'s: {}. Give every controller this node's"
                            + " values, or set them with 'millrace cluster settings'",
                    node.nodeId(),
                    String.join("; ", overruled));
        }
    }

    private <T> void follow(String what, Function<ClusterSettings, T> read, Consumer<T> part) {
        metadata.watch(change -> pass(change, what, read, part));
    }

    private <T> void pass(MetadataChange change, String what, Function<ClusterSettings, T> read, Consumer<T> part) {
        T after = read.apply(change.after().settings());
        if (!after.equals(read.apply(change.before().settings()))) {
            LOG.info("Node {} now runs {} with {}", node.nodeId(), what, after);
            part.accept(after);
        }
    }

    private static Map<String, String> controllersFile(ClusterSettings cluster) {
        return cluster.topicDefaults().file();
    }
}
