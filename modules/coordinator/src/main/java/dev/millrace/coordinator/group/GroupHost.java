package dev.millrace.coordinator.group;

import dev.millrace.coordinator.GroupSettings;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What one group needs of its coordinator. */
public interface GroupHost {
    String groupName();

    Loop loop();

    MetadataImage image();

    GroupSettings settings();

    /**
     * Records a change that the group has made in memory, all or none. The callback gets nothing once this and all earlier
     * changes are committed, so a reply that shows state waits for it, with no entries if need be. After a failure the
     * group has been closed.
     *
     * @param changes by the group's own keys; a null value deletes. The host keeps groups and their kinds apart
     */
    void record(List<Entry> changes, Consumer<Optional<Failure>> callback);

    /** Call this before recording a change to {@link Group#isEmpty} or {@link Group#subscriptions}. */
    void subscriptionsChanged();

    /** Counts a new generation or target assignment. */
    void rebalanced();
}
