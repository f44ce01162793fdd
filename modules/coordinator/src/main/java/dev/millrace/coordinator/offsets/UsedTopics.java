package dev.millrace.coordinator.offsets;

import dev.millrace.coordinator.stored.Baseline;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Predicate;

/** The topics that one group uses. It decides which {@link Baseline}s to write; the caller must write them. */
public final class UsedTopics {
    /** Known to have a baseline. Others may have one too, and a second does no harm. */
    private final Set<UUID> marked = new HashSet<>();

    private Set<String> subscribed = new TreeSet<>();

    public void remember(Baseline stored) {
        marked.add(stored.topicId());
    }

    /** The topic's baselines are being deleted. */
    public void forget(UUID topicId) {
        marked.remove(topicId);
    }

    /** As last given to {@link #subscribeTo}. */
    public Set<String> subscribed() {
        return Collections.unmodifiableSet(subscribed);
    }

    /** The caller must {@link #remember} it, if it writes it. */
    public Optional<Baseline> neededToCommitIn(Topic topic, long timeMs) {
        return marked.contains(topic.id()) ? Optional.empty() : Optional.of(asItIs(topic, timeMs));
    }

    /** A topic that the group leaves gets a baseline too, since its offsets are kept from then. */
    public List<Baseline> subscribeTo(
            Set<String> names, MetadataImage image, Predicate<Topic> wasCreatedUnderGroup, long timeMs) {
        List<Baseline> baselines = new ArrayList<>();
        for (String name : subscribed) {
            Topic topic = image.topic(name);
            if (topic != null && !names.contains(name)) {
                baselines.add(asItIs(topic, timeMs));
            }
        }
        subscribed = new TreeSet<>(names);
        for (String name : subscribed) {
            Topic topic = image.topic(name);
            if (topic != null && marked.add(topic.id())) {
                baselines.add(
                        wasCreatedUnderGroup.test(topic) ? new Baseline(topic.id(), 0, timeMs) : asItIs(topic, timeMs));
            }
        }
        return baselines;
    }

    private static Baseline asItIs(Topic topic, long timeMs) {
        return new Baseline(topic.id(), topic.partitions().size(), timeMs);
    }
}
