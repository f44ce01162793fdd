package dev.millrace.server;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.settings.Setting;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands a node's parts the values that are set for it while it runs. On the loop. */
final class LiveSettings {
    private static final Logger LOG = LoggerFactory.getLogger(LiveSettings.class);

    private final int nodeId;
    private final MetadataView metadata;

    /** Before the metadata log is replayed. */
    LiveSettings(int nodeId, MetadataView metadata) {
        this.nodeId = nodeId;
        this.metadata = metadata;
    }

    /** The part gets each new value, and {@code startedWith} again when none is set any more. */
    <T> void follow(Setting<T> setting, T startedWith, Consumer<T> part) {
        metadata.watch(change -> pass(change, setting, startedWith, part));
    }

    private <T> void pass(MetadataChange change, Setting<T> setting, T startedWith, Consumer<T> part) {
        T before = change.before().settings().live(setting, nodeId).orElse(startedWith);
        T after = change.after().settings().live(setting, nodeId).orElse(startedWith);
        if (!after.equals(before)) {
            LOG.info("On node {}, {} is now {}; it was {}", nodeId, setting.key(), after, before);
            part.accept(after);
        }
    }
}
