package dev.millrace.server;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.storage.cleaner.CleanerSettings;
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
}
