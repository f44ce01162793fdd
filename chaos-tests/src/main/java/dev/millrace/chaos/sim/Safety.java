package dev.millrace.chaos.sim;

import com.google.errorprone.annotations.FormatMethod;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What must hold at every moment. It looks at a node after each of that node's steps, and changes nothing. */
final class Safety {
    private final MetadataSafety metadata;
    private final List<LogSafety> logs = new ArrayList<>();
    private final List<SimulatedNode> nodes;
    private final Consumer<SimulatedNode> beforeCheck;

    /** @param beforeCheck is told of each node that is about to be looked at */
    Safety(
            Collection<SimulatedNode> nodes,
            BiConsumer<Topic, PartitionId> onUncleanElection,
            Consumer<SimulatedNode> beforeCheck) {
        this.beforeCheck = beforeCheck;
        this.nodes = List.copyOf(nodes);
        this.metadata = new MetadataSafety(onUncleanElection);
        nodes.forEach(node -> node.machine().afterEachStep(() -> check(node)));
    }

    void watch(Ledger.Account account) {
        logs.add(new LogSafety(account, nodes));
    }

    /** The newest that any node has applied. */
    MetadataImage newestImage() {
        return metadata.newest();
    }

    private void check(SimulatedNode node) {
        if (node.isUp()) {
            beforeCheck.accept(node);
            metadata.check(node);
            for (LogSafety log : logs) {
                log.check(node, metadata.newest());
            }
        }
    }

    @FormatMethod
    static AssertionError broken(String format, @Nullable Object... details) {
        return new AssertionError(String.format(Locale.ROOT, format, details));
    }
}
