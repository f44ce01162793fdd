package dev.millrace.coordinator.consumer;

import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/**
 * Cuts each topic into one run of partitions for each subscriber, so that topics of one size and with the same
 * subscribers are cut alike. Static members are ordered by instance id, and so keep their runs when they restart.
 */
final class RangeAssignor {
    private static final Comparator<Member> ORDER = Comparator.comparing((Member member) ->
                    Objects.requireNonNullElse(member.profile().instanceId(), member.id()))
            .thenComparing(Member::id);

    private RangeAssignor() {}

    static Map<String, Set<PartitionId>> assign(List<Cohort> cohorts) {
        Map<String, Set<PartitionId>> targets = new HashMap<>();
        Map<UUID, Topic> topics = new HashMap<>();
        Map<UUID, List<Integer>> cohortsOf = new HashMap<>();
        for (int i = 0; i < cohorts.size(); i++) {
            cohorts.get(i).members().forEach(member -> targets.put(member.id(), new HashSet<>()));
            for (Topic topic : cohorts.get(i).topics()) {
                topics.put(topic.id(), topic);
                cohortsOf.computeIfAbsent(topic.id(), id -> new ArrayList<>()).add(i);
            }
        }
        Map<List<Integer>, List<Set<PartitionId>>> lineUps = new HashMap<>();
        for (Topic topic : topics.values()) {
            cut(
                    topic,
                    lineUps.computeIfAbsent(
                            cohortsOf.get(topic.id()),
                            subscribed -> subscribed.stream()
                                    .flatMap(i -> cohorts.get(i).members().stream())
                                    .sorted(ORDER)
                                    .map(member -> targets.get(member.id()))
                                    .toList()));
        }
        return targets;
    }

    private static void cut(Topic topic, List<Set<PartitionId>> subscribers) {
        int size = topic.partitions().size();
        int next = 0;
        for (int i = 0; next < size; i++) {
            int end = next + size / subscribers.size() + (i < size % subscribers.size() ? 1 : 0);
            while (next < end) {
                subscribers.get(i).add(new PartitionId(topic.id(), next++));
            }
        }
    }
}
