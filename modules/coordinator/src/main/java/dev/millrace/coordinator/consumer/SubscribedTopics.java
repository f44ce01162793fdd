package dev.millrace.coordinator.consumer;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.millrace.coordinator.group.Group;
import dev.millrace.coordinator.group.TopicChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.Topic;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The topics that a group's members name or match. Patterns are matched a slice at a time, to keep the loop free. */
final class SubscribedTopics {
    /** Some tens of milliseconds at worst. A usual pattern gets through thousands of names in one slice. */
    private static final long SLICE_STEPS = 2_000_000;

    private final Supplier<MetadataImage> image;
    private final Multiset<Subscription> subscriptions = HashMultiset.create();
    private final Multiset<String> names = HashMultiset.create();
    private final Multiset<String> expressions = HashMultiset.create();
    private final Map<String, TopicPattern> patterns = new TreeMap<>();
    private boolean changed;

    SubscribedTopics(Supplier<MetadataImage> image) {
        this.image = image;
    }

    /** One member's subscription changes. Null stands for no member. */
    void replace(@Nullable Subscription before, @Nullable Subscription after) {
        if (Objects.equals(before, after)) {
            return;
        }
        if (after != null && subscriptions.add(after, 1) == 0) {
            add(after);
        }
        if (before != null && subscriptions.remove(before, 1) == 1) {
            remove(before);
        }
    }

    /** Takes in a change of topics, and returns whether it may concern the group. */
    boolean follow(TopicChange change) {
        List<String> grown = change.grown().stream().map(Topic::name).toList();
        List<String> deleted = change.deleted().stream().map(Topic::name).toList();
        boolean lostAny = deleted.stream().anyMatch(this::contains);
        for (TopicPattern pattern : patterns.values()) {
            deleted.forEach(name -> changed |= pattern.matches().remove(name));
            pattern.consider(grown);
        }
        return !matchSome() || lostAny || grown.stream().anyMatch(this::contains);
    }

    /** Does a slice of the matching, and returns whether all of it is done. */
    boolean matchSome() {
        long steps = 0;
        for (TopicPattern pattern : patterns.values()) {
            while (!pattern.isResolved()) {
                if (steps > SLICE_STEPS) {
                    return false;
                }
                steps += pattern.tryNext(image.get());
                changed = true;
            }
        }
        return true;
    }

    boolean contains(String topic) {
        return names.contains(topic)
                || patterns.values().stream()
                        .anyMatch(pattern -> pattern.matches().contains(topic));
    }

    /** Those of a member's topics that exist, in order of name. */
    List<Topic> resolve(Subscription subscription) {
        SortedSet<String> all = new TreeSet<>(subscription.topics());
        TopicPattern pattern = patterns.get(subscription.pattern());
        if (pattern != null) {
            all.addAll(pattern.matches());
        }
        return all.stream().map(image.get()::topic).filter(Objects::nonNull).toList();
    }

    Group.Subscriptions all() {
        SortedSet<String> all = new TreeSet<>(names.elementSet());
        patterns.values().forEach(pattern -> all.addAll(pattern.matches()));
        return new Group.Subscriptions(all, !patterns.values().stream().allMatch(TopicPattern::isResolved));
    }

    /** Whether {@link #all}, or whether there are members, may have changed since the last call. */
    boolean takeChanged() {
        boolean was = changed;
        changed = false;
        return was;
    }

    private void add(Subscription subscription) {
        changed = true;
        names.addAll(subscription.topics());
        String expression = subscription.pattern();
        if (!expression.isEmpty() && expressions.add(expression, 1) == 0) {
            TopicPattern pattern = new TopicPattern(expression);
            pattern.consider(image.get().topicsByName().keySet());
            patterns.put(expression, pattern);
        }
    }

    private void remove(Subscription subscription) {
        changed = true;
        subscription.topics().forEach(names::remove);
        if (expressions.remove(subscription.pattern(), 1) == 1) {
            patterns.remove(subscription.pattern());
        }
    }
}
