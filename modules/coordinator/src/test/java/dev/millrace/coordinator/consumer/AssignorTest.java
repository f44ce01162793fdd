package dev.millrace.coordinator.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.millrace.coordinator.group.TestTopics;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.PartitionId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class AssignorTest {
    private static final Profile PROFILE = profile(null);

    private static Profile profile(@Nullable String instanceId) {
        return new Profile(instanceId, 0, "", "", null, 1, 1, Subscription.NOTHING, "", null);
    }

    /** Topics, and members whose earlier targets are at random. */
    private static List<Cohort> cohorts(long seed, int cohortsMax) {
        Random random = new Random(seed);
        List<Topic> topics = topics(random.ints(1 + random.nextInt(6), 1, 20).toArray());
        List<Cohort> cohorts = new ArrayList<>();
        List<Set<PartitionId>> earlier = Stream.<Set<PartitionId>>generate(HashSet::new)
                .limit(1 + random.nextInt(12))
                .toList();
        partitionsOf(topics)
                .filter(partition -> random.nextInt(4) > 0)
                .forEach(partition -> earlier.get(random.nextInt(1 + random.nextInt(earlier.size())))
                        .add(partition));
        for (int n = 0; n < earlier.size(); n++) {
            if (cohorts.isEmpty() || (cohorts.size() < cohortsMax && random.nextBoolean())) {
                List<Topic> subscribed =
                        topics.stream().filter(topic -> random.nextInt(3) > 0).toList();
                cohorts.add(new Cohort(subscribed, new ArrayList<>()));
            }
            Iterables.getLast(cohorts).members().add(new Member("m" + n, PROFILE, Holding.NOTHING, earlier.get(n)));
        }
        return cohorts;
    }

    private static List<Topic> topics(int... sizes) {
        TestTopics topics = new TestTopics();
        IntStream.range(0, sizes.length).forEach(n -> topics.create("t" + n, sizes[n]));
        return List.copyOf(topics.image().topics());
    }

    private static Stream<PartitionId> partitionsOf(List<Topic> topics) {
        return topics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions().size())
                        .mapToObj(index -> new PartitionId(topic.id(), index)));
    }

    private static Member member(String id, @Nullable String instanceId, Set<PartitionId> target) {
        return new Member(id, profile(instanceId), Holding.NOTHING, target);
    }

    private static List<Cohort> assigned(Assignor assignor, List<Cohort> cohorts) {
        Map<String, Set<PartitionId>> targets = assignor.assign(cohorts);
        return cohorts.stream()
                .map(cohort -> new Cohort(
                        cohort.topics(),
                        cohort.members().stream()
                                .map(member -> member.withTarget(targets.get(member.id())))
                                .toList()))
                .toList();
    }

    private static List<Member> membersOf(List<Cohort> cohorts) {
        return cohorts.stream().flatMap(cohort -> cohort.members().stream()).toList();
    }

    @Property(seed = "1", tries = 300)
    void everyPartitionGoesToOneSubscriberAndStaysThere(@ForAll long seed, @ForAll Assignor assignor) {
        List<Cohort> result = assigned(assignor, cohorts(seed, 5));

        assertThat(membersOf(result).stream().flatMap(member -> member.target().stream()))
                .containsExactlyInAnyOrderElementsOf(result.stream()
                        .flatMap(cohort -> partitionsOf(cohort.topics()))
                        .distinct()
                        .toList());
        for (Cohort cohort : result) {
            List<PartitionId> subscribed = partitionsOf(cohort.topics()).toList();
            assertThat(cohort.members()).allMatch(member -> subscribed.containsAll(member.target()));
        }
        assertThat(membersOf(assigned(assignor, result))).isEqualTo(membersOf(result));
    }

    @Property(seed = "2", tries = 300)
    void uniformLeavesNoPartitionThatAMemberWithTwoFewerCouldTake(@ForAll long seed) {
        List<Cohort> result = assigned(Assignor.UNIFORM, cohorts(seed, 5));
        for (Cohort cohort : result) {
            List<PartitionId> subscribed = partitionsOf(cohort.topics()).toList();
            for (Member taker : cohort.members()) {
                assertThat(membersOf(result))
                        .filteredOn(
                                giver -> giver.target().size() >= taker.target().size() + 2)
                        .allMatch(giver -> Collections.disjoint(giver.target(), subscribed));
            }
        }
    }

    @Property(seed = "3", tries = 300)
    void uniformMovesAsLittleAsCanBeWhenSubscriptionsAreEqual(@ForAll long seed) {
        Cohort cohort = cohorts(seed, 1).get(0);
        Set<PartitionId> all = partitionsOf(cohort.topics()).collect(Collectors.toSet());
        int share = all.size() / cohort.members().size();
        int[] had = cohort.members().stream()
                .mapToInt(member -> Sets.intersection(member.target(), all).size())
                .toArray();
        long mostKept = IntStream.of(had).map(count -> Math.min(count, share)).sum()
                + Math.min(
                        all.size() % had.length,
                        IntStream.of(had).filter(count -> count > share).count());

        Map<String, Set<PartitionId>> targets = Assignor.UNIFORM.assign(List.of(cohort));
        assertThat(cohort.members().stream()
                        .mapToLong(member -> Sets.intersection(member.target(), targets.get(member.id()))
                                .size())
                        .sum())
                .isEqualTo(mostKept);
    }

    @Test
    void uniformPlansForTenThousandMembersWithATopicEach() {
        List<Cohort> cohorts = topics(
                        IntStream.range(0, 10_000).map(n -> 1 + n % 9).toArray())
                .stream()
                .map(topic -> new Cohort(List.of(topic), List.of(member(topic.name(), null, Set.of()))))
                .toList();

        assertThat(assigned(Assignor.UNIFORM, cohorts))
                .allMatch(cohort -> cohort.members().get(0).target().size()
                        == cohort.topics().get(0).partitions().size());
    }

    @Test
    void uniformSpreadsEachTopicOverTheNewcomers() {
        List<Topic> topics = topics(6, 6);
        Set<PartitionId> all = partitionsOf(topics).collect(Collectors.toSet());
        List<Member> members =
                List.of(member("a", null, all), member("b", null, Set.of()), member("c", null, Set.of()));

        assertThat(Assignor.UNIFORM.assign(List.of(new Cohort(topics, members))).values())
                .allSatisfy(target -> assertThat(target)
                        .hasSize(4)
                        .filteredOn(partition ->
                                partition.topicId().equals(topics.get(0).id()))
                        .hasSize(2));
    }

    @Property(seed = "4", tries = 100)
    void rangeCutsTopicsOfOneSizeAlikeAndByInstanceId(@ForAll long seed) {
        Random random = new Random(seed);
        int size = 1 + random.nextInt(30);
        int count = 1 + random.nextInt(9);
        List<Topic> topics = topics(size, size);
        List<Member> members = IntStream.range(0, count)
                .mapToObj(n -> member("id" + random.nextLong(), "instance" + n, Set.of()))
                .toList();

        Map<String, Set<PartitionId>> targets = Assignor.RANGE.assign(List.of(new Cohort(topics, members)));
        List<Integer> indexes = new ArrayList<>();
        for (Member member : members) {
            List<Integer> own = targets.get(member.id()).stream()
                    .map(PartitionId::index)
                    .sorted()
                    .toList();
            assertThat(own.size() / 2).isBetween(size / count, size / count + 1);
            indexes.addAll(own);
        }
        assertThat(indexes).hasSize(2 * size).isSorted();
        assertThat(targets.values())
                .allMatch(target -> target.stream()
                        .allMatch(partition -> topics.stream()
                                .allMatch(topic -> target.contains(new PartitionId(topic.id(), partition.index())))));
    }
}
