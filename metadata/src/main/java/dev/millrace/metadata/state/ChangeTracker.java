package dev.millrace.metadata.state;

import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.metadata.MetadataRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Notes what a run of records touches, so that the step between two images is found without comparing the rest. */
final class ChangeTracker {
    private final Set<PartitionId> changed = new LinkedHashSet<>();
    private final Set<UUID> grown = new LinkedHashSet<>();
    private final Set<UUID> altered = new LinkedHashSet<>();
    private final Set<UUID> deleted = new LinkedHashSet<>();
    private boolean anything;

    void note(MetadataRecord record) {
        switch (record.getKindCase()) {
            case PARTITION_CHANGED -> changed.add(Records.partitionOf(record.getPartitionChanged()));
            case PARTITIONS_ADDED ->
                grown.add(Protos.decode(record.getPartitionsAdded().getTopicId()));
            case TOPIC_SETTINGS_SET ->
                altered.add(Protos.decode(record.getTopicSettingsSet().getTopicId()));
            case TOPIC_DELETED -> deleted.add(Protos.decode(record.getTopicDeleted()));
            case TOPIC_DEFAULTS_SET -> noteAnything();
            default -> {}
        }
    }

    /** Any topic may have changed. */
    void noteAnything() {
        anything = true;
    }

    MetadataChange between(MetadataImage before, MetadataImage after) {
        if (anything) {
            after.topics().forEach(topic -> compare(before.topic(topic.id()), topic));
            deleted.addAll(before.topicsById().keySet());
        }
        altered.stream()
                .map(after::topic)
                .filter(Objects::nonNull)
                .forEach(topic -> compare(before.topic(topic.id()), topic));
        for (UUID id : grown) {
            for (int index = size(before.topic(id)), end = size(after.topic(id)); index < end; index++) {
                changed.add(new PartitionId(id, index));
            }
        }
        if (!deleted.isEmpty()) {
            changed.removeIf(id -> after.topic(id.topicId()) == null);
        }
        List<Topic> gone = deleted.stream()
                .filter(id -> after.topic(id) == null)
                .map(before::topic)
                .filter(Objects::nonNull)
                .toList();
        return new MetadataChange(before, after, Collections.unmodifiableSet(changed), gone);
    }

    private void compare(@Nullable Topic before, Topic after) {
        List<PartitionState> old = new ArrayList<>();
        if (before != null && before.settings().equals(after.settings())) {
            old.addAll(before.partitions());
        }
        int index = 0;
        for (PartitionState partition : after.partitions()) {
            if (index >= old.size() || !partition.equals(old.get(index))) {
                changed.add(new PartitionId(after.id(), index));
            }
            index++;
        }
    }

    private static int size(@Nullable Topic topic) {
        return topic == null ? 0 : topic.partitions().size();
    }
}
